#pragma once

#include <array>

#include "image/image.h"

namespace pomona {

// Brightness is the sum of red, green and blue times these, over 256, rounded: BT.601's luma.
inline constexpr std::array<int, 3> kLumaWeights{77, 150, 29};

inline int LumaOf(const cv::Vec3b& pixel) {
  return (kLumaWeights[0] * pixel[0] + kLumaWeights[1] * pixel[1] + kLumaWeights[2] * pixel[2] +
          128) /
         256;
}

// Histogram equalisation: each level of brightness moves to its middle rank in the picture. All
// three channels move alike, because equalising each alone would turn unripe fruit ripe.
Image Equalized(const Image& image);

}  // namespace pomona
