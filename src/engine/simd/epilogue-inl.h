// What turns sums into a feature map, and the way between floats and bytes.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_EPILOGUE) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_EPILOGUE
#undef POMONA_SIMD_EPILOGUE
#else
#define POMONA_SIMD_EPILOGUE
#endif

#include "engine/simd/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

HWY_INLINE uint8_t* AsBytes(float* words) { return reinterpret_cast<uint8_t*>(words); }

HWY_INLINE Vector ReadBytes(float* row, int channel, Coding coding) {
  const Words bytes =
      hn::PromoteTo(Integers(), hn::LoadU(hn::Rebind<uint8_t, Floats>(), AsBytes(row) + channel));
  return hn::MulAdd(hn::ConvertTo(Floats(), bytes), Read(coding.factor + channel),
                    Read(coding.shift + channel));
}

// A vector of a Coding to bytes, whose shift is a whole number.
class ByteRounder {
 public:
  HWY_INLINE ByteRounder() {}  // GCC would build a defaulted one for another instruction set
  HWY_INLINE ByteRounder(Coding coding, int channel)
      : factor_(Read(coding.factor + channel)),
        shift_(Read(coding.shift + channel) + Splat(kRounder)) {}

  // Results beyond a byte's range are only sure to be beyond it, on the right side. `kBounded`
  // promises a value that is not far below 0.
  template <bool kBounded>
  HWY_INLINE Words Round(Vector value) const {
    const Vector rounded = hn::MulAdd(value, factor_, shift_);
    return Bits(kBounded ? rounded : hn::Max(rounded, Splat(0))) - Bits(Splat(kRounder));
  }

 private:
  Vector factor_;
  Vector shift_;
};

// Within 0.007 of SiLU, which is a fraction of a byte's usual step. It takes e^-x to within 3% by
// writing -x / ln 2 straight into a float's exponent and mantissa, as Schraudolph (1999) does.
HWY_INLINE Vector RoughSilu(Vector x) {
  constexpr float kCentre = 256 + 127 - 0.0436F;  // 256 fixes the point, and leaves a sign bit
  const Vector power =
      hn::Clamp(hn::MulAdd(x, Splat(-std::numbers::log2e_v<float>), Splat(kCentre)),
                Splat(kCentre - 60), Splat(kCentre + 60));
  return x / (Splat(1) - hn::BitCast(Floats(), hn::ShiftLeft<8>(Bits(power))));
}

// The epilogue of whole numbers, on `kVectors` of columns from `column`, down all the rows of
// `sums`. `kUsual` is the case of nearly every layer: SiLU, to bytes, with no residual.
template <Activation kActivation, int kVectors, bool kUsual = false>
HWY_INLINE void FinishColumns(const Epilogue epilogue, const float* sums, int column, Rows out,
                              Patch patch) {
  Vector scale[kVectors];
  Vector bias[kVectors];
  ByteRounder rounders[kVectors];
  const bool to_bytes = kUsual || epilogue.to_output.factor != nullptr;
  for (int vector = 0; vector < kVectors; ++vector) {
    scale[vector] = Read(epilogue.scale + column + vector * kLanes);
    bias[vector] = Read(epilogue.bias + column + vector * kLanes);
    if (to_bytes) rounders[vector] = ByteRounder(epilogue.to_output, column + vector * kLanes);
  }
  sums += column;
  for (int y = 0; y < patch.height; ++y) {
    for (ptrdiff_t pixel = ptrdiff_t{y} * patch.line, end = pixel + patch.width; pixel < end;
         ++pixel, sums += kPanelWidth) {
      Words bytes[kVectors];
#pragma GCC unroll 2
      for (int vector = 0; vector < kVectors; ++vector) {
        const int channel = column + vector * kLanes;
        Vector value = hn::MulAdd(Read(sums + vector * kLanes), scale[vector], bias[vector]);
        value = kActivation == Activation::kSilu ? RoughSilu(value) : Activate<kActivation>(value);
        if (!kUsual && epilogue.residual.data != nullptr) {
          float* residual = epilogue.residual[pixel];
          value = value + (epilogue.from_residual.factor != nullptr
                               ? ReadBytes(residual, channel, epilogue.from_residual)
                               : Read(residual + channel));
        }
        if (to_bytes) {
          bytes[vector] = rounders[vector].template Round<kUsual>(value);
        } else {
          Write(value, out[pixel] + channel);
        }
      }
      if (to_bytes && kVectors == 2)
        WriteBytes(bytes[0], bytes[kVectors - 1], AsBytes(out[pixel]) + column);
      if (to_bytes && kVectors == 1) WriteBytes(bytes[0], AsBytes(out[pixel]) + column);
    }
  }
}

template <Activation kActivation>
HWY_INLINE void FinishFloats(const Epilogue epilogue, const float* sums, int columns, Rows out,
                             Patch patch) {
  for (int y = 0; y < patch.height; ++y) {
    for (ptrdiff_t pixel = ptrdiff_t{y} * patch.line, end = pixel + patch.width; pixel < end;
         ++pixel, sums += kPanelWidth) {
#pragma GCC unroll 4
      for (int column = 0; column < kPanelWidth; column += kLanes) {
        if (column >= columns) break;
        Vector value = Read(sums + column);
        if (epilogue.bias != nullptr) value = value + Read(epilogue.bias + column);
        value = Activate<kActivation>(value);
        if (epilogue.residual.data != nullptr)
          value = value + Read(epilogue.residual[pixel] + column);
        Write(value, out[pixel] + column);
      }
    }
  }
}

// `sums` has kPanelWidth floats for each pixel of the patch.
HWY_NOINLINE inline void FinishSums(const Epilogue& epilogue, const float* sums, int columns,
                                    Rows out, Patch patch) {
  int column = 0;
  if (epilogue.activation == Activation::kSilu && epilogue.to_output.factor != nullptr &&
      epilogue.residual.data == nullptr) {
    for (; column + kLanes < columns; column += 2 * kLanes)
      FinishColumns<Activation::kSilu, 2, true>(epilogue, sums, column, out, patch);
    if (column == columns) return;
  }
  WithActivation(epilogue.activation, [&]<Activation kActivation>() HWY_ATTR {
    if (epilogue.scale == nullptr)
      return FinishFloats<kActivation>(epilogue, sums, columns, out, patch);
    for (; column + kLanes < columns; column += 2 * kLanes)
      FinishColumns<kActivation, 2>(epilogue, sums, column, out, patch);
    if (column < columns) FinishColumns<kActivation, 1>(epilogue, sums, column, out, patch);
  });
}

inline void Quantize(Rows in, Rows out, int rows, int channels, Coding coding) {
  for (int row = 0; row < rows; ++row) {
    const auto round = [&](int channel) HWY_ATTR {
      return ByteRounder(coding, channel).Round<false>(Read(in[row] + channel));
    };
    int channel = 0;
    for (; channel + kLanes < channels; channel += 2 * kLanes)
      WriteBytes(round(channel), round(channel + kLanes), AsBytes(out[row]) + channel);
    if (channel < channels) WriteBytes(round(channel), AsBytes(out[row]) + channel);
  }
}

inline void Dequantize(Rows in, Rows out, int rows, int channels, Coding coding) {
  for (int row = 0; row < rows; ++row) {
    for (int channel = 0; channel < channels; channel += kLanes)
      Write(ReadBytes(in[row], channel, coding), out[row] + channel);
  }
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
