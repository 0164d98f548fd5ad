#pragma once

#include "image/image.h"
#include "pomona/box.h"

namespace pomona {

inline constexpr int kPaddingGrey = 114;

// Bilinear and aspect-preserving. Shares `image`'s pixels if it has that size already.
cv::Mat ResizeLongSide(const cv::Mat& image, int long_side);

// For people to look at: averaged, so that fine detail does not alias, and never enlarged. Its
// pixels are its own.
Image Thumbnail(const Image& image, int long_side);

// A photo as a network sees it: resized, and centred on grey.
struct Letterbox {
  Image input;
  cv::Rect content;  // where the photo lies in `input`
  cv::Size photo_size;

  // Clipped to the photo.
  Box PhotoFromInput(const Box& box) const;
  Box InputFromPhoto(const Box& box) const;
};

// Pads each side only up to the next `multiple`, as a square would be wasted work.
Letterbox MakeLetterbox(const Image& photo, int long_side, int multiple);

}  // namespace pomona
