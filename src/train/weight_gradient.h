#pragma once

#include <span>

#include "engine/kernels.h"

namespace pomona {

struct ConvGeometry {
  int kernel = 1;
  int stride = 1;
  int padding = 0;
};

// Larger gradients would not stay in the cache while they are summed.
inline constexpr int kMaxWeightGradient = 9 * 128 * 128;

// Writes part `part` of `parts` of a convolution's weight gradient to `sums`, as
// [y][x][input][output]. The parts add up to the whole, and may be made on several threads at once.
// `inputs` and `gradients` have a map for each picture.
void SumWeightGradient(std::span<const FeatureMap> inputs, std::span<const FeatureMap> gradients,
                       ConvGeometry conv, int part, int parts, const Kernels& kernels, float* sums);

}  // namespace pomona
