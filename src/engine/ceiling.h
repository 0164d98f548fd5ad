#pragma once

#include "engine/kernels.h"

namespace pomona {

// The most that the product reaches on this machine, in billions of operations a second: from the
// L1 cache, in the longest chains, and with next to no epilogue. Winograd's method can exceed it.
double MeasureCeiling(const Kernels& kernels, bool bytes, int threads);

}  // namespace pomona
