#include "image/side_by_side.h"

#include <opencv2/core.hpp>

#include "core/arithmetic.h"

namespace pomona {

Image SideBySide(std::span<const Panel> panels, TextRenderer& text) {
  const int count = static_cast<int>(panels.size());
  const int columns = count == 4 ? 2 : std::min(count, 3);
  const cv::Size size = panels.front().picture.size();
  const int text_size = std::max(11, size.width / 28);
  const int gap = text_size / 2;
  const cv::Size cell(size.width + gap, size.height + 2 * text_size);
  Image sheet(cell.height * DivideUp(count, columns), cell.width * columns - gap,
              cv::Vec3b::all(255));
  for (int index = 0; index < count; ++index) {
    const cv::Point corner(index % columns * cell.width, index / columns * cell.height);
    panels[index].picture.copyTo(sheet(cv::Rect(corner, size)));
    const cv::Mat1b ink = text.Render(panels[index].caption, text_size);
    const cv::Size shown(std::min(ink.cols, size.width),
                         std::min(ink.rows, 2 * text_size - gap / 2));
    Image place = sheet(cv::Rect(corner + cv::Point(0, size.height + gap / 2), shown));
    for (int y = 0; y < place.rows; ++y) {
      for (int x = 0; x < place.cols; ++x) place(y, x) = cv::Vec3b::all(255 - ink(y, x));
    }
  }
  return sheet;
}

}  // namespace pomona
