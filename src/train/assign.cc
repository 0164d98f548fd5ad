#include "train/assign.h"

#include <cmath>
#include <map>

#include "train/anchors.h"

namespace pomona {
namespace {

int OwnCell(float position, int cells) {
  return std::clamp(static_cast<int>(position), 0, cells - 1);
}

// The cells beside the own one, along one axis, whose centres are less than a cell away.
std::vector<int> Neighbours(float position, int cells) {
  const auto qualifies = [](float from_edge) {
    return from_edge > 1 && from_edge - std::floor(from_edge) < 0.5F;
  };
  std::vector<int> neighbours;
  if (qualifies(position)) neighbours.push_back(OwnCell(position - 0.5F, cells));
  if (qualifies(static_cast<float>(cells) - position))
    neighbours.push_back(OwnCell(position + 0.5F, cells));
  return neighbours;
}

std::vector<std::pair<int, int>> CellsFor(const Box& box, int height, int width) {
  const int own_x = OwnCell(box.CentreX(), width);
  const int own_y = OwnCell(box.CentreY(), height);
  std::vector<std::pair<int, int>> cells{{own_x, own_y}};
  for (const int x : Neighbours(box.CentreX(), width)) cells.emplace_back(x, own_y);
  for (const int y : Neighbours(box.CentreY(), height)) cells.emplace_back(own_x, y);
  return cells;
}

}  // namespace

Matches Assign(std::span<const std::vector<Label>> labels, const HeadLevel& level, int height,
               int width) {
  const float per_pixel = 1 / static_cast<float>(level.stride);
  const int64_t anchor_count = std::ssize(level.anchors);
  Matches matches;
  std::map<int64_t, int64_t> last_match;
  for (int64_t picture = 0; picture < std::ssize(labels); ++picture) {
    for (const Label& label : labels[picture]) {
      const Box box = label.box.Scaled(per_pixel, per_pixel);
      for (int64_t index = 0; index < anchor_count; ++index) {
        const Anchor anchor{level.anchors[index].width * per_pixel,
                            level.anchors[index].height * per_pixel};
        if (AnchorFit({box.Width(), box.Height()}, anchor) <= 1 / kMaxAnchorRatio) continue;
        for (const auto& [x, y] : CellsFor(box, height, width)) {
          const int64_t row = ((picture * height + y) * width + x) * anchor_count + index;
          last_match[row] = std::ssize(matches.rows);
          matches.rows.push_back(row);
          matches.boxes.push_back(box.Shifted(static_cast<float>(-x), static_cast<float>(-y)));
          matches.anchors.push_back(anchor);
          matches.classes.push_back(label.class_id);
        }
      }
    }
  }
  for (const auto& [row, match] : last_match) matches.deciders.push_back(match);
  return matches;
}

}  // namespace pomona
