// Highway includes this file once for each instruction set, each time in a namespace of its own.

#include "train/gradient_kernels.h"

#include "engine/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/gradient_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {
namespace {

// Its sums stay in registers throughout.
template <int kRows, int kVectors>
HWY_INLINE void AddTile(Rows left, Rows right, int count, Rows sums) {
  Vector tile[kRows][kVectors];
  for (int i = 0; i < kRows; ++i) {
    for (ptrdiff_t j = 0; j < kVectors; ++j) tile[i][j] = Read(sums[i] + j * kLanes);
  }
  for (int n = 0; n < count; ++n) {
    Vector row[kVectors];
    for (ptrdiff_t j = 0; j < kVectors; ++j) row[j] = Read(right[n] + j * kLanes);
#pragma GCC unroll 6
    for (int i = 0; i < kRows; ++i) {
      const Vector factor = Splat(left[n][i]);
      for (int j = 0; j < kVectors; ++j) tile[i][j] = hn::MulAdd(factor, row[j], tile[i][j]);
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (ptrdiff_t j = 0; j < kVectors; ++j) Write(tile[i][j], sums[i] + j * kLanes);
  }
}

// Tiles of six rows, and of four where that avoids a thinner one at the end.
template <int kVectors>
HWY_INLINE void AddPanel(Rows left, Rows right, int count, int length, Rows sums) {
  int i = 0;
  for (; length - i >= 6 && length - i != 8; i += 6)
    AddTile<6, kVectors>(left.From(0, i), right, count, sums.From(i));
  for (; length - i >= 4; i += 4) AddTile<4, kVectors>(left.From(0, i), right, count, sums.From(i));
  for (; i < length; ++i) AddTile<1, kVectors>(left.From(0, i), right, count, sums.From(i));
}

void OuterProducts(Rows left, Rows right, int count, int left_length, int right_length, Rows sums) {
  int j = 0;
  for (; right_length - j >= 2 * kLanes; j += 2 * kLanes)
    AddPanel<2>(left, right.From(0, j), count, left_length, sums.From(0, j));
  if (j < right_length) AddPanel<1>(left, right.From(0, j), count, left_length, sums.From(0, j));
}

// The cubic with the coefficients `d`, at 0, 1, -1, 2, -2 and infinity.
HWY_INLINE void SpreadLine(const Vector (&d)[4], Vector (&out)[6]) {
  const Vector even = hn::MulAdd(Splat(4), d[2], d[0]);
  const Vector odd = hn::MulAdd(Splat(8), d[3], d[1] + d[1]);
  out[0] = d[0];
  out[1] = (d[0] + d[2]) + (d[1] + d[3]);
  out[2] = (d[0] + d[2]) - (d[1] + d[3]);
  out[3] = even + odd;
  out[4] = even - odd;
  out[5] = d[3];
}

void Spread(const float* const* pixels, int channels, Rows planes) {
  for (int channel = 0; channel < channels; channel += kLanes) {
    Vector columns[4][6];
    Vector line[4];
    for (int x = 0; x < 4; ++x) {
      for (int y = 0; y < 4; ++y) line[y] = Read(pixels[y * 4 + x] + channel);
      SpreadLine(line, columns[x]);
    }
    for (int y = 0; y < 6; ++y) {
      Vector result[6];
      for (int x = 0; x < 4; ++x) line[x] = columns[x][y];
      SpreadLine(line, result);
      for (int x = 0; x < 6; ++x) Write(result[x], planes[y * 6 + x] + channel);
    }
  }
}

}  // namespace
}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pomona {

HWY_EXPORT(OuterProducts);
HWY_EXPORT(Spread);

void AddOuterProducts(Rows left, Rows right, int count, int left_length, int right_length,
                      Rows sums) {
  HWY_DYNAMIC_DISPATCH(OuterProducts)(left, right, count, left_length, right_length, sums);
}

void SpreadTile(const float* const* pixels, int channels, Rows planes) {
  HWY_DYNAMIC_DISPATCH(Spread)(pixels, channels, planes);
}

}  // namespace pomona
#endif
