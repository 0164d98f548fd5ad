// Highway includes this file once for each instruction set, each time in a namespace of its own.

#include "train/norm_kernels.h"

#include "engine/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/norm_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {
namespace {

// Sums two quantities down the rows. Going through memory in order matters more than keeping the
// sums in registers, so those hold only a few rows' worth at a time.
template <typename Terms>
HWY_INLINE void SumRows(int rows, int channels, Rows sums, const Terms& add_terms) {
  constexpr int kRowsAtOnce = 8;
  for (int first = 0; first < rows; first += kRowsAtOnce) {
    for (int channel = 0; channel < channels; channel += kLanes) {
      Vector a = first == 0 ? Splat(0) : Read(sums[0] + channel);
      Vector b = first == 0 ? Splat(0) : Read(sums[1] + channel);
      for (int row = first; row < std::min(first + kRowsAtOnce, rows); ++row)
        add_terms(row, channel, a, b);
      Write(a, sums[0] + channel);
      Write(b, sums[1] + channel);
    }
  }
}

HWY_INLINE Vector Normalised(Vector x, int channel, const NormCoefficients& norm) {
  return hn::MulAdd(x, Read(norm.factor + channel), Read(norm.shift + channel));
}

// SiLU'(z) = σ + z σ (1 - σ)
HWY_INLINE Vector SiluSlope(Vector z) {
  const Vector sigmoid = Activate<Activation::kSigmoid>(z);
  return hn::MulAdd(z * sigmoid, Splat(1) - sigmoid, sigmoid);
}

void Moments(Rows x, int rows, int channels, const float* origin, Rows sums) {
  SumRows(rows, channels, sums, [&](int row, int channel, Vector& sum, Vector& squares) HWY_ATTR {
    const Vector centred = Read(x[row] + channel) - Read(origin + channel);
    sum = sum + centred;
    squares = hn::MulAdd(centred, centred, squares);
  });
}

void Forward(Rows x, Rows y, int rows, int channels, NormCoefficients norm) {
  for (int row = 0; row < rows; ++row) {
    for (int channel = 0; channel < channels; channel += kLanes) {
      Write(Activate<Activation::kSilu>(Normalised(Read(x[row] + channel), channel, norm)),
            y[row] + channel);
    }
  }
}

void Gradients(Rows x, Rows dy, int rows, int channels, NormCoefficients norm, Rows sums) {
  SumRows(rows, channels, sums, [&](int row, int channel, Vector& sum, Vector& weighted) HWY_ATTR {
    const Vector value = Read(x[row] + channel);
    const Vector dz = Read(dy[row] + channel) * SiluSlope(Normalised(value, channel, norm));
    sum = sum + dz;
    weighted = hn::MulAdd(dz, value - Read(norm.mean + channel), weighted);
  });
}

void Backward(Rows x, Rows dy, int rows, int channels, NormCoefficients norm) {
  for (int row = 0; row < rows; ++row) {
    for (int channel = 0; channel < channels; channel += kLanes) {
      const Vector value = Read(x[row] + channel);
      const Vector dz = Read(dy[row] + channel) * SiluSlope(Normalised(value, channel, norm));
      const Vector through_statistics =
          hn::MulAdd(value - Read(norm.mean + channel), Read(norm.slope + channel),
                     Read(norm.offset + channel));
      Write(hn::MulAdd(dz, Read(norm.factor + channel), through_statistics), x[row] + channel);
    }
  }
}

}  // namespace
}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pomona {

HWY_EXPORT(Moments);
HWY_EXPORT(Forward);
HWY_EXPORT(Gradients);
HWY_EXPORT(Backward);

void SumMoments(Rows x, int rows, int channels, const float* origin, Rows sums) {
  HWY_DYNAMIC_DISPATCH(Moments)(x, rows, channels, origin, sums);
}

void NormSiluForward(Rows x, Rows y, int rows, int channels, const NormCoefficients& norm) {
  HWY_DYNAMIC_DISPATCH(Forward)(x, y, rows, channels, norm);
}

void SumNormGradients(Rows x, Rows dy, int rows, int channels, const NormCoefficients& norm,
                      Rows sums) {
  HWY_DYNAMIC_DISPATCH(Gradients)(x, dy, rows, channels, norm, sums);
}

void NormSiluBackward(Rows x, Rows dy, int rows, int channels, const NormCoefficients& norm) {
  HWY_DYNAMIC_DISPATCH(Backward)(x, dy, rows, channels, norm);
}

}  // namespace pomona
#endif
