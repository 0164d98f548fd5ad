#include "detect/nms.h"

#include <cmath>

namespace pomona {
namespace {

// Kept boxes, listed in every cell that they touch, so that a candidate meets only its neighbours.
class BoxGrid {
 public:
  explicit BoxGrid(const std::vector<Fruit>& fruits)
      : side_(std::clamp(static_cast<int>(std::sqrt(fruits.size())) / 4, 1, 64)),
        cells_(static_cast<size_t>(side_) * side_) {
    for (const Fruit& fruit : fruits) extent_ = std::max({extent_, fruit.box.x2, fruit.box.y2});
  }

  // Calls visit(boxes) for the cells under `box` until one call returns true.
  template <typename Visitor>
  bool AnyCell(const Box& box, const Visitor& visit) {
    for (int y = CellOf(box.y1); y <= CellOf(box.y2); ++y) {
      for (int x = CellOf(box.x1); x <= CellOf(box.x2); ++x) {
        if (visit(cells_[y * side_ + x])) return true;
      }
    }
    return false;
  }

 private:
  int CellOf(float position) const {
    return std::clamp(static_cast<int>(position / extent_ * static_cast<float>(side_)), 0,
                      side_ - 1);
  }

  int side_;
  float extent_ = 1;
  std::vector<std::vector<Box>> cells_;
};

}  // namespace

std::vector<Fruit> SuppressOverlaps(std::vector<Fruit> candidates, float max_iou) {
  std::ranges::stable_sort(candidates, std::greater(), &Fruit::score);
  BoxGrid grid(candidates);
  std::vector<Fruit> kept;
  for (const Fruit& fruit : candidates) {
    const auto covers = [&](const Box& other) { return Iou(fruit.box, other) > max_iou; };
    if (grid.AnyCell(fruit.box,
                     [&](const auto& boxes) { return std::ranges::any_of(boxes, covers); })) {
      continue;
    }
    kept.push_back(fruit);
    grid.AnyCell(fruit.box, [&](auto& boxes) {
      boxes.push_back(fruit.box);
      return false;
    });
  }
  return kept;
}

}  // namespace pomona
