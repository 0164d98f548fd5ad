#pragma once

#include "image/image.h"
#include "pomona/image.h"

namespace pomona {

// From the public views to OpenCV's types. Each checks the view's sizes, and copies no pixels.
cv::Mat Wrap(const ImageView& view);
cv::Mat Wrap(const DepthView& view);

// Shares the pixels if they are RGB already.
Image ToRgb(const cv::Mat& pixels, PixelFormat format);
inline Image ToRgb(const ImageView& view) { return ToRgb(Wrap(view), view.format); }

// A view that keeps the pixels alive.
ImageView Owning(const Image& image);

}  // namespace pomona
