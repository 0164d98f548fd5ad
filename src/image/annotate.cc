#include "image/annotate.h"

#include <fmt/format.h>

#include <array>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"

namespace pomona {
namespace {

// Light colours that neither fruit nor foliage has, so that black captions read well on them.
cv::Vec3b ClassColour(int class_id) {
  const std::array<cv::Vec3b, 6> palette{{{0, 230, 255},
                                          {255, 120, 255},
                                          {255, 240, 0},
                                          {255, 255, 255},
                                          {150, 160, 255},
                                          {255, 170, 90}}};
  return palette[class_id % palette.size()];
}

cv::Rect PixelsOf(const Box& box) {
  return {cv::Point(RoundToInt(box.x1), RoundToInt(box.y1)),
          cv::Point(RoundToInt(box.x2), RoundToInt(box.y2))};
}

// Above the box, or as near as the photo's edges allow.
void DrawCaption(Image& photo, const cv::Mat1b& ink, const cv::Rect& box, const cv::Vec3b& colour) {
  const cv::Point corner(std::max(0, std::min(box.x, photo.cols - ink.cols)),
                         std::max(0, box.y - ink.rows));
  Image place = photo(cv::Rect(corner, ink.size()) & cv::Rect({}, photo.size()));
  for (int y = 0; y < place.rows; ++y) {
    for (int x = 0; x < place.cols; ++x) place(y, x) = colour * (1 - ink(y, x) / 255.0);
  }
}

}  // namespace

void DrawBox(Image& photo, const Label& label, const std::string& note,
             std::span<const std::string> class_names, TextRenderer& text) {
  const int long_side = std::max(photo.cols, photo.rows);
  const cv::Vec3b colour = ClassColour(label.class_id);
  cv::rectangle(photo, PixelsOf(label.box), colour, std::max(1, long_side / 500));
  const std::string name = class_names.size() > 1 ? class_names[label.class_id] : "";
  const std::string caption = name + (name.empty() || note.empty() ? "" : " ") + note;
  if (caption.empty()) return;
  DrawCaption(photo, text.Render(caption, std::max(10, long_side / 70)), PixelsOf(label.box),
              colour);
}

void Annotate(Image& photo, std::span<const Fruit> fruits, std::span<const std::string> class_names,
              TextRenderer& text) {
  // Backwards, so that the surest fruit's caption ends on top.
  for (size_t index = fruits.size(); index-- > 0;) {
    const Fruit& fruit = fruits[index];
    DrawBox(photo, {fruit.box, fruit.class_id}, fmt::format("{:.2f}", fruit.score), class_names,
            text);
  }
}

void Annotate(Image& photo, std::span<const Label> labels, std::span<const std::string> class_names,
              TextRenderer& text) {
  for (const Label& label : labels) DrawBox(photo, label, "", class_names, text);
}

}  // namespace pomona
