#pragma once

// The one header that needs OpenCV. Its views share the Mat's pixels, and are valid while the Mat
// is.

#include <opencv2/core/mat.hpp>
#include <stdexcept>

#include "pomona/image.h"

namespace pomona {

inline ImageView View(const cv::Mat& pixels, PixelFormat format) {
  if (pixels.dims > 2 || (!pixels.empty() && pixels.type() != CV_8UC(ChannelsOf(format))))
    throw std::runtime_error("the cv::Mat must have 8 bits, and the pixel format's channels");
  return {pixels.data, pixels.cols, pixels.rows, format, static_cast<ptrdiff_t>(pixels.step[0])};
}

// In OpenCV's own order: grey, BGR or BGRA.
inline ImageView View(const cv::Mat& pixels) {
  if (pixels.channels() == 1) return View(pixels, PixelFormat::kGrey);
  return View(pixels, pixels.channels() == 4 ? PixelFormat::kBgra : PixelFormat::kBgr);
}

inline DepthView ViewDepth(const cv::Mat& depth, double unit = 0) {
  if (depth.dims > 2 || (!depth.empty() && depth.type() != CV_16UC1 && depth.type() != CV_32FC1))
    throw std::runtime_error("depth must have one channel, of 16-bit whole numbers or of floats");
  return {depth.data,
          depth.cols,
          depth.rows,
          depth.depth() == CV_32F ? DepthFormat::kFloat32 : DepthFormat::kUint16,
          static_cast<ptrdiff_t>(depth.step[0]),
          unit};
}

}  // namespace pomona
