#include "image/equalize.h"

namespace pomona {

Image Equalized(const Image& image) {
  std::array<int64_t, 256> counts{};
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) ++counts[LumaOf(image(y, x))];
  }
  std::array<int, 256> shifts{};
  const auto total = static_cast<int64_t>(image.total());
  int64_t darker = 0;
  for (int level = 0; level < 256; ++level) {
    shifts[level] =
        static_cast<int>((255 * (2 * darker + counts[level]) + total) / (2 * total)) - level;
    darker += counts[level];
  }
  Image equalized(image.size());
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) {
      equalized(y, x) = cv::Vec3i(image(y, x)) + cv::Vec3i::all(shifts[LumaOf(image(y, x))]);
    }
  }
  return equalized;
}

}  // namespace pomona
