#include "image/views.h"

#include <opencv2/imgproc.hpp>

#include "core/limits.h"
#include "pomona/opencv.h"

namespace pomona {
namespace {

cv::Mat WrapRows(const void* data, int width, int height, int type, ptrdiff_t stride) {
  if (data == nullptr || width < 1 || height < 1)
    throw Error("the picture is empty: {}x{} pixels{}", width, height,
                data == nullptr ? ", and no data" : "");
  CheckPixelCount(width, height);
  const ptrdiff_t row = ptrdiff_t{width} * CV_ELEM_SIZE(type);
  if (stride != 0 && (stride < row || stride % CV_ELEM_SIZE1(type) != 0))
    throw Error("a stride of {} bytes does not fit rows of {} bytes", stride, row);
  return {height, width, type, const_cast<void*>(data), static_cast<size_t>(stride)};
}

}  // namespace

cv::Mat Wrap(const ImageView& view) {
  return WrapRows(view.data, view.width, view.height, CV_8UC(ChannelsOf(view.format)), view.stride);
}

cv::Mat Wrap(const DepthView& view) {
  return WrapRows(view.data, view.width, view.height,
                  view.format == DepthFormat::kUint16 ? CV_16UC1 : CV_32FC1, view.stride);
}

Image ToRgb(const cv::Mat& pixels, PixelFormat format) {
  const auto converted = [&](cv::ColorConversionCodes code) {
    Image rgb;
    cv::cvtColor(pixels, rgb, code);
    return rgb;
  };
  switch (format) {
    case PixelFormat::kRgb:
      return pixels;
    case PixelFormat::kBgr:
      return converted(cv::COLOR_BGR2RGB);
    case PixelFormat::kRgba:
      return converted(cv::COLOR_RGBA2RGB);
    case PixelFormat::kBgra:
      return converted(cv::COLOR_BGRA2RGB);
    case PixelFormat::kGrey:
      return converted(cv::COLOR_GRAY2RGB);
  }
  throw Error("unknown pixel format {}", static_cast<int>(format));
}

ImageView Owning(const Image& image) {
  ImageView view = View(image, PixelFormat::kRgb);
  view.owner = std::make_shared<Image>(image);
  return view;
}

}  // namespace pomona
