// The data transforms of Winograd's method. winograd.cc transforms the weights to match.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_WINOGRAD) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_WINOGRAD
#undef POMONA_SIMD_WINOGRAD
#else
#define POMONA_SIMD_WINOGRAD
#endif

#include "engine/simd/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

// factor * x + y, where shorts allow only a factor of 2 or 4, of either sign.
template <typename Values>
HWY_INLINE Values Plus(Values y, int factor, Values x) {
  if constexpr (hwy::IsSame<Values, Vector>()) {
    return hn::MulAdd(Splat(static_cast<float>(factor)), x, y);
  } else {
    const Values product = factor * factor == 4 ? x + x : hn::ShiftLeft<2>(x);
    return factor > 0 ? y + product : y - product;
  }
}

// B^T d of F(4, 3), on the points 0, 1, -1, 2, -2 and infinity.
template <typename Values>
HWY_INLINE void TransformInputLine(const Values (&d)[6], Values (&out)[6]) {
  const Values even1 = Plus(d[4], -4, d[2]);
  const Values odd1 = Plus(d[3], -4, d[1]);
  const Values even2 = d[4] - d[2];
  const Values odd2 = d[3] - d[1];
  out[0] = Plus(even2, 4, d[0] - d[2]);
  out[1] = even1 + odd1;
  out[2] = even1 - odd1;
  out[3] = Plus(even2, 2, odd2);
  out[4] = Plus(even2, -2, odd2);
  out[5] = Plus(d[5] - d[3], -4, odd2);
}

// -6 A^T m. It includes the divisors of G, so that whole weights stay whole.
HWY_INLINE void TransformOutputLine(const Vector (&m)[6], Vector (&out)[kWinogradOut]) {
  const Vector even1 = m[1] + m[2];
  const Vector odd1 = m[1] - m[2];
  const Vector even2 = m[3] + m[4];
  const Vector odd2 = m[3] - m[4];
  out[0] = hn::MulAdd(Splat(-1.5F), m[0], hn::MulAdd(Splat(-0.25F), even2, even1));
  out[1] = hn::MulAdd(Splat(-0.5F), odd2, odd1);
  out[2] = even1 - even2;
  out[3] = hn::MulAdd(Splat(-6), m[5], Plus(odd1, -2, odd2));
}

// At stride 2, the even inputs meet the outer two weights, by F(4, 2) on the points 0, 1, -1, 2 and
// infinity. The odd inputs meet the middle weight as they are.
HWY_INLINE void TransformInputLine(const Vector (&d)[9], Vector (&out)[9]) {
  out[3] = d[6] - d[2];
  const Vector step = d[6] - d[4];
  out[0] = Plus(out[3], 2, d[0] - d[4]);
  out[1] = Plus(step, -2, d[2]);
  out[2] = Plus(step, 2, d[2] - d[4]);
  out[4] = Plus(d[8] - d[4], -2, out[3]);
  for (int odd = 0; odd < kWinogradOut; ++odd) out[5 + odd] = d[2 * odd + 1];
}

HWY_INLINE void TransformOutputLine(const Vector (&m)[9], Vector (&out)[kWinogradOut]) {
  const Vector even = m[1] + m[2];
  const Vector odd = m[1] - m[2];
  out[0] = (even + m[5]) + (m[0] + m[3]);
  out[1] = Plus(odd + m[6], 2, m[3]);
  out[2] = Plus(even + m[7], 4, m[3]);
  out[3] = Plus(odd + m[8], 8, m[3]) + m[4];
}

// Both axes of a tile: read(pixel) in, and write(values, plane) out.
template <int kSide, typename Reader, typename Writer>
HWY_INLINE void TransformInputTile(const Reader& read, const Writer& write) {
  using Values = decltype(read(0));
  Values columns[kSide][kSide];
  Values line[kSide];
  for (int x = 0; x < kSide; ++x) {
#pragma GCC unroll 9
    for (int y = 0; y < kSide; ++y) line[y] = read(y * kSide + x);
    TransformInputLine(line, columns[x]);
  }
  for (int y = 0; y < kSide; ++y) {
    Values result[kSide];
#pragma GCC unroll 9
    for (int x = 0; x < kSide; ++x) line[x] = columns[x][y];
    TransformInputLine(line, result);
#pragma GCC unroll 9
    for (int x = 0; x < kSide; ++x) write(result[x], y * kSide + x);
  }
}

inline void WinogradInput(int stride, const float* const* pixels, int channels, Rows planes) {
  for (int channel = 0; channel < channels; channel += kLanes) {
    const auto read = [&](int pixel) HWY_ATTR { return Read(pixels[pixel] + channel); };
    const auto write = [&](Vector values, int plane)
                           HWY_ATTR { Write(values, planes[plane] + channel); };
    stride == 1 ? TransformInputTile<WinogradIn(1)>(read, write)
                : TransformInputTile<WinogradIn(2)>(read, write);
  }
}

// Each axis makes the numbers at most ten times as large, so bytes stay within shorts.
inline void WinogradInputBytes(const float* const* pixels, int channels, Rows planes) {
  using Shorts = hn::Repartition<int16_t, Floats>;
  for (int channel = 0; channel < channels; channel += 2 * kLanes) {
    TransformInputTile<WinogradIn(1)>(
        [&](int pixel) HWY_ATTR {
          return hn::PromoteTo(
              Shorts(), hn::LoadU(hn::Rebind<uint8_t, Shorts>(),
                                  reinterpret_cast<const uint8_t*>(pixels[pixel]) + channel));
        },
        [&](hn::Vec<Shorts> values, int plane)
            HWY_ATTR { Write(hn::BitCast(Floats(), values), planes[plane] + channel / 2); });
  }
}

// Calls write(sums, y, x) for the patch's pixels.
template <int kSide, typename Writer>
HWY_INLINE void TransformOutputTile(Rows planes, Patch patch, const Writer& write) {
  Vector columns[kSide][kWinogradOut];
  Vector line[kSide];
  for (int x = 0; x < kSide; ++x) {
#pragma GCC unroll 9
    for (int y = 0; y < kSide; ++y) line[y] = Read(planes[y * kSide + x]);
    TransformOutputLine(line, columns[x]);
  }
  for (int y = 0; y < patch.height; ++y) {
    Vector result[kWinogradOut];
#pragma GCC unroll 9
    for (int x = 0; x < kSide; ++x) line[x] = columns[x][y];
    TransformOutputLine(line, result);
#pragma GCC unroll 4
    for (int x = 0; x < kWinogradOut; ++x) {
      if (x < patch.width) write(result[x], y, x);
    }
  }
}

inline void WinogradOutput(int stride, Rows planes, int channels, const Epilogue& epilogue,
                           Rows out, Patch patch) {
  HWY_ALIGN float sums[kWinogradOut * kWinogradOut * kPanelWidth];
  for (int channel = 0; channel < channels; channel += kLanes) {
    const auto write = [&](Vector values, int y, int x) HWY_ATTR {
      Write(values, &sums[(y * patch.width + x) * kPanelWidth + channel]);
    };
    stride == 1 ? TransformOutputTile<WinogradIn(1)>(planes.From(0, channel), patch, write)
                : TransformOutputTile<WinogradIn(2)>(planes.From(0, channel), patch, write);
  }
  FinishSums(epilogue, sums, channels, out, patch);
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
