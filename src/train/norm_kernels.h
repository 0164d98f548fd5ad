#pragma once

#include "engine/feature_map.h"

namespace pomona {

// SIMD kernels for y = SiLU(z), z = x * factor + shift: batch norm and its activation in one.
// Each works on `rows` pixels. The channel count must be a multiple of this, the widest vector.
inline constexpr int kNormChannelMultiple = 16;

// Vectors with one value for each channel.
struct NormCoefficients {
  const float* mean = nullptr;
  const float* factor = nullptr;
  const float* shift = nullptr;
  // The part of the gradient that flows through the batch's statistics.
  const float* slope = nullptr;
  const float* offset = nullptr;
};

// sums[0] = Σ (x - origin), sums[1] = Σ (x - origin)². An origin near the mean keeps the digits.
void SumMoments(Rows x, int rows, int channels, const float* origin, Rows sums);

void NormSiluForward(Rows x, Rows y, int rows, int channels, const NormCoefficients& norm);

// sums[0] = Σ dz, sums[1] = Σ dz (x - mean).
void SumNormGradients(Rows x, Rows dy, int rows, int channels, const NormCoefficients& norm,
                      Rows sums);

// Replaces x by dx = dz * factor + (x - mean) * slope + offset.
void NormSiluBackward(Rows x, Rows dy, int rows, int channels, const NormCoefficients& norm);

}  // namespace pomona
