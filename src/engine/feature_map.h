#pragma once

#include <cstddef>

#include "model/shapes.h"

namespace pomona {

// A view of rows of floats that lie `pitch` apart. A pitch of 0 repeats one row.
struct Rows {
  float* data = nullptr;
  ptrdiff_t pitch = 0;

  float* operator[](ptrdiff_t row) const { return data + row * pitch; }
  Rows From(ptrdiff_t row, ptrdiff_t column = 0) const {
    return {data == nullptr ? nullptr : (*this)[row] + column, pitch};
  }
};

inline int WordsOf(int channels, bool bytes) { return bytes ? channels / 4 : channels; }

// A view of one picture's features, channels last: a row of `pixels` is one pixel's channels.
// The pitch may exceed the channel count, which is how a map can be a slice of a concatenation.
// A map of bytes keeps four channels in the place of each float; both are called a word.
struct FeatureMap : Shape {
  Rows pixels;
  bool bytes = false;

  int Words() const { return WordsOf(channels, bytes); }
  Rows From(ptrdiff_t pixel, int channel) const {
    return pixels.From(pixel, WordsOf(channel, bytes));
  }
  float* At(int y, int x) const { return pixels[ptrdiff_t{y} * width + x]; }
  bool Contains(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }
};

}  // namespace pomona
