#pragma once

// The instruction sets that kernels are built for. Include this before any header of Highway's.
// Tiles keep vectors in arrays, which needs a size known at compile time: no SVE or RVV.
// The other sets left out would add build time and no speed.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
