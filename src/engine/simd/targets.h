#pragma once

// The instruction sets that kernels are built for. Include this before any header of Highway's.
// Tiles keep vectors in arrays, which needs a size known at compile time: no SVE or RVV.
// The other sets left out would add build time and no speed.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128))
// Bytes come four to a word, so the portable build needs vectors too.
#define HWY_BROKEN_EMU128 0
// Build the portable one even where every CPU has something better, as on ARM.
#define HWY_COMPILE_ALL_ATTAINABLE
