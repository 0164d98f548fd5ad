// Kernels that treat each pixel by itself.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_POINTWISE) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_POINTWISE
#undef POMONA_SIMD_POINTWISE
#else
#define POMONA_SIMD_POINTWISE
#endif

#include <limits>

#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

inline void Affine(Rows in, Rows out, int rows, int channels, const float* factor,
                   const float* shift, Activation activation) {
  WithActivation(activation, [&]<Activation kActivation>() HWY_ATTR {
    for (int row = 0; row < rows; ++row) {
      for (int channel = 0; channel < channels; channel += kLanes) {
        Vector value = Read(in[row] + channel);
        if (factor != nullptr) {
          value = hn::MulAdd(value, Read(factor + channel), Read(shift + channel));
        }
        Write(Activate<kActivation>(value), out[row] + channel);
      }
    }
  });
}

template <Combine kHow>
HWY_INLINE Vector Combined(Vector x, Vector y) {
  const hn::Repartition<uint8_t, Floats> bytes;
  if (kHow == Combine::kAdd) return x + y;
  if (kHow == Combine::kMax) return hn::Max(x, y);
  if (kHow == Combine::kMaxOfBytes)
    return hn::BitCast(Floats(), hn::Max(hn::BitCast(bytes, x), hn::BitCast(bytes, y)));
  return x * y;
}

template <Combine kHow>
void CombineAs(Rows a, Rows b, Rows out, int rows, int channels) {
  for (int row = 0; row < rows; ++row) {
    for (int channel = 0; channel < channels; channel += kLanes) {
      const Vector x = Read(a[row] + channel);
      const Vector y = kHow == Combine::kMultiplyByFirst ? Splat(*b[row]) : Read(b[row] + channel);
      Write(Combined<kHow>(x, y), out[row] + channel);
    }
  }
}

inline void CombineRows(Combine how, Rows a, Rows b, Rows out, int rows, int channels) {
  switch (how) {
    case Combine::kAdd:
      return CombineAs<Combine::kAdd>(a, b, out, rows, channels);
    case Combine::kMax:
      return CombineAs<Combine::kMax>(a, b, out, rows, channels);
    case Combine::kMaxOfBytes:
      return CombineAs<Combine::kMaxOfBytes>(a, b, out, rows, channels);
    case Combine::kMultiply:
      return CombineAs<Combine::kMultiply>(a, b, out, rows, channels);
    case Combine::kMultiplyByFirst:
      return CombineAs<Combine::kMultiplyByFirst>(a, b, out, rows, channels);
  }
}

// The sum or the maximum of exactly `length` values, in every lane.
template <bool kMaximum>
HWY_INLINE Vector Reduce(const float* values, int length) {
  const Vector neutral = Splat(kMaximum ? std::numeric_limits<float>::lowest() : 0);
  Vector total = neutral;
  for (int index = 0; index < length; index += kLanes) {
    Vector next = Read(values + index);
    if (index + kLanes > length) {
      next = hn::IfThenElse(hn::FirstN(Floats(), length - index), next, neutral);
    }
    total = kMaximum ? hn::Max(total, next) : total + next;
  }
  return kMaximum ? hn::MaxOfLanes(Floats(), total) : hn::SumOfLanes(Floats(), total);
}

inline void ReduceChannels(bool maximum, Rows in, Rows out, int rows, int channels) {
  const Vector share = Splat(1 / static_cast<float>(channels));
  for (int row = 0; row < rows; ++row) {
    Write(maximum ? Reduce<true>(in[row], channels) : Reduce<false>(in[row], channels) * share,
          out[row]);
  }
}

inline void Softmax(Rows values, int rows, int length) {
  for (int row = 0; row < rows; ++row) {
    float* const line = values[row];
    const Vector largest = Reduce<true>(line, length);
    for (int index = 0; index < length; index += kLanes) {
      Write(ExpOfNegative(largest - Read(line + index)), line + index);
    }
    const Vector share = Splat(1) / Reduce<false>(line, length);
    for (int index = 0; index < length; index += kLanes) {
      Write(Read(line + index) * share, line + index);
    }
  }
}

// The compiler vectorises this one, with this instruction set.
inline void FromBytes(const uint8_t* HWY_RESTRICT in, float* HWY_RESTRICT out, int count) {
  for (int index = 0; index < count; ++index)
    out[index] = static_cast<float>(in[index]) * (1.F / 255);
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
