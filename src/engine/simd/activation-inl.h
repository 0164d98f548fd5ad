// Vector types and activation functions.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_ACTIVATION) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_ACTIVATION
#undef POMONA_SIMD_ACTIVATION
#else
#define POMONA_SIMD_ACTIVATION
#endif

#include <hwy/highway.h>

#include <numbers>

#include "engine/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

// Adding this rounds a smaller float to a whole number, and leaves that in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

// A tile's sums, one row of weights and one broadcast must all stay in registers.
inline constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
inline constexpr int kPanelVectors = kHas32Registers ? 4 : 2;
inline constexpr int kPanelWidth = kPanelVectors * kLanes;
inline constexpr int kSumRegisters = kHas32Registers ? 24 : 12;

HWY_INLINE Vector Splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector Read(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void Write(Vector value, float* to) { hn::StoreU(value, Floats(), to); }

// coefficients[0] * x^n + … + coefficients[n].
template <typename... Rest>
HWY_INLINE Vector Polynomial(Vector x, float leading, Rest... rest) {
  Vector sum = Splat(leading);
  ((sum = hn::MulAdd(sum, x, Splat(rest))), ...);
  return sum;
}

// 2^x to about 3e-7. The clamp keeps results, and quotients of them, clear of the slow denormals.
HWY_INLINE Vector Exp2(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  x = hn::Min(hn::Max(x, Splat(-60)), Splat(60));
  const Vector shifted = x + Splat(kRounder);
  const Vector fraction = x - (shifted - Splat(kRounder));
  // The minimax fit of 2^f for |f| <= 1/2.
  const Vector power = Polynomial(fraction, 1.3264727e-3F, 9.6715126e-3F, 5.5507337e-2F,
                                  2.4022242e-1F, 6.9314698e-1F, 1.F);
  return hn::BitCast(
      Floats(), hn::BitCast(integers, power) + hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
}

HWY_INLINE Vector ExpOfNegative(Vector x) { return Exp2(x * Splat(-std::numbers::log2e_v<float>)); }

// x * Phi(x), with erf from Abramowitz and Stegun 7.1.26.
HWY_INLINE Vector Gelu(Vector x) {
  const Vector z = hn::Abs(x) * Splat(std::numbers::sqrt2_v<float> / 2);
  const Vector t = Splat(1) / hn::MulAdd(z, Splat(0.3275911F), Splat(1));
  const Vector erfc =
      t * ExpOfNegative(z * z) *
      Polynomial(t, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F);
  return hn::Max(x, Splat(0)) - Splat(0.5F) * hn::Abs(x) * erfc;
}

template <Activation kActivation>
HWY_INLINE Vector Activate(Vector x) {
  if (kActivation == Activation::kSilu) return x / (Splat(1) + ExpOfNegative(x));
  if (kActivation == Activation::kSigmoid) return Splat(1) / (Splat(1) + ExpOfNegative(x));
  if (kActivation == Activation::kRelu) return hn::Max(x, Splat(0));
  if (kActivation == Activation::kGelu) return Gelu(x);
  return x;
}

// Calls body.operator()<activation>(), so that the choice is made once and not for each vector.
template <typename Body>
HWY_INLINE void WithActivation(Activation activation, const Body& body) {
  switch (activation) {
    case Activation::kNone:
      return body.template operator()<Activation::kNone>();
    case Activation::kSilu:
      return body.template operator()<Activation::kSilu>();
    case Activation::kRelu:
      return body.template operator()<Activation::kRelu>();
    case Activation::kSigmoid:
      return body.template operator()<Activation::kSigmoid>();
    case Activation::kGelu:
      return body.template operator()<Activation::kGelu>();
  }
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
