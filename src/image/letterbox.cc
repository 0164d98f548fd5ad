#include "image/letterbox.h"

#include <cstring>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"

namespace pomona {

namespace {

cv::Size SizeAt(const cv::Mat& image, int long_side) {
  const double scale = static_cast<double>(long_side) / std::max(image.cols, image.rows);
  return {std::max(1, RoundToInt(image.cols * scale)), std::max(1, RoundToInt(image.rows * scale))};
}

cv::Mat Resized(const cv::Mat& image, int long_side, cv::InterpolationFlags interpolation) {
  const cv::Size size = SizeAt(image, long_side);
  if (size == image.size()) return image;
  cv::Mat resized;
  cv::resize(image, resized, size, 0, 0, interpolation);
  return resized;
}

}  // namespace

cv::Mat ResizeLongSide(const cv::Mat& image, int long_side) {
  return Resized(image, long_side, cv::INTER_LINEAR);
}

Image Thumbnail(const Image& image, int long_side) {
  if (std::max(image.cols, image.rows) <= long_side) return image.clone();
  return Resized(image, long_side, cv::INTER_AREA);
}

Box Letterbox::PhotoFromInput(const Box& box) const {
  const cv::Rect2f area = content;
  const cv::Size2f photo = photo_size;
  return box.Shifted(-area.x, -area.y)
      .Scaled(photo.width / area.width, photo.height / area.height)
      .ClippedTo({0, 0, photo.width, photo.height});
}

Box Letterbox::InputFromPhoto(const Box& box) const {
  const cv::Rect2f area = content;
  const cv::Size2f photo = photo_size;
  return box.Scaled(area.width / photo.width, area.height / photo.height).Shifted(area.x, area.y);
}

Letterbox MakeLetterbox(const Image& photo, int long_side, int multiple) {
  const cv::Size resized = SizeAt(photo, long_side);
  const cv::Size size(RoundUp(resized.width, multiple), RoundUp(resized.height, multiple));
  const cv::Rect content({(size.width - resized.width) / 2, (size.height - resized.height) / 2},
                         resized);
  if (size == resized) return {ResizeLongSide(photo, long_side), content, photo.size()};
  Image input(size);
  std::memset(input.data, kPaddingGrey, input.total() * input.elemSize());
  cv::resize(photo, input(content), resized, 0, 0, cv::INTER_LINEAR);
  return {input, content, photo.size()};
}

}  // namespace pomona
