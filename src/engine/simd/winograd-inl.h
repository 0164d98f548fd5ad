// The data transforms of Winograd's F(4x4, 3x3), on the points 0, 1, -1, 2, -2 and infinity.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_WINOGRAD) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_WINOGRAD
#undef POMONA_SIMD_WINOGRAD
#else
#define POMONA_SIMD_WINOGRAD
#endif

#include <array>

#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

// B^T d, along one axis.
HWY_INLINE void TransformInputLine(const Vector (&d)[kWinogradIn], Vector (&out)[kWinogradIn]) {
  const Vector even1 = hn::MulAdd(Splat(-4), d[2], d[4]);
  const Vector odd1 = hn::MulAdd(Splat(-4), d[1], d[3]);
  const Vector even2 = d[4] - d[2];
  const Vector odd2 = d[3] - d[1];
  out[0] = hn::MulAdd(Splat(4), d[0] - d[2], even2);
  out[1] = even1 + odd1;
  out[2] = even1 - odd1;
  out[3] = hn::MulAdd(Splat(2), odd2, even2);
  out[4] = hn::NegMulAdd(Splat(2), odd2, even2);
  out[5] = hn::MulAdd(Splat(-4), odd2, d[5] - d[3]);
}

// A^T m, along one axis.
HWY_INLINE void TransformOutputLine(const Vector (&m)[kWinogradIn], Vector (&out)[kWinogradOut]) {
  const Vector even1 = m[1] + m[2];
  const Vector odd1 = m[1] - m[2];
  const Vector even2 = m[3] + m[4];
  const Vector odd2 = m[3] - m[4];
  out[0] = m[0] + even1 + even2;
  out[1] = hn::MulAdd(Splat(2), odd2, odd1);
  out[2] = hn::MulAdd(Splat(4), even2, even1);
  out[3] = hn::MulAdd(Splat(8), odd2, odd1) + m[5];
}

inline void WinogradInput(const float* const* pixels, int channels, Rows planes) {
  for (int channel = 0; channel < channels; channel += kLanes) {
    Vector columns[kWinogradIn][kWinogradIn];
    Vector line[kWinogradIn];
    for (int x = 0; x < kWinogradIn; ++x) {
      for (int y = 0; y < kWinogradIn; ++y) line[y] = Read(pixels[y * kWinogradIn + x] + channel);
      TransformInputLine(line, columns[x]);
    }
    for (int y = 0; y < kWinogradIn; ++y) {
      Vector result[kWinogradIn];
      for (int x = 0; x < kWinogradIn; ++x) line[x] = columns[x][y];
      TransformInputLine(line, result);
      for (int x = 0; x < kWinogradIn; ++x) Write(result[x], planes[y * kWinogradIn + x] + channel);
    }
  }
}

inline void WinogradOutput(Rows planes, int channels, const Epilogue& epilogue, Rows out,
                           int height, int width, int line_pixels) {
  const Rows residual = epilogue.residual;
  WithActivation(epilogue.activation, [&]<Activation kActivation>() HWY_ATTR {
    for (int channel = 0; channel < channels; channel += kLanes) {
      Vector columns[kWinogradIn][kWinogradOut];
      Vector line[kWinogradIn];
      for (int x = 0; x < kWinogradIn; ++x) {
        for (int y = 0; y < kWinogradIn; ++y) line[y] = Read(planes[y * kWinogradIn + x] + channel);
        TransformOutputLine(line, columns[x]);
      }
      const Vector bias = Read(epilogue.bias + channel);
      for (int y = 0; y < height; ++y) {
        Vector result[kWinogradOut];
        for (int x = 0; x < kWinogradIn; ++x) line[x] = columns[x][y];
        TransformOutputLine(line, result);
        for (int x = 0; x < kWinogradOut && x < width; ++x) {
          const int pixel = y * line_pixels + x;
          Vector value = Activate<kActivation>(result[x] + bias);
          if (residual.data != nullptr) value = value + Read(residual[pixel] + channel);
          Write(value, out[pixel] + channel);
        }
      }
    }
  });
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
