#include "detect/nms.h"

#include <cmath>
#include <opencv2/core/matx.hpp>

namespace pomona {
namespace {

// The indices of kept boxes, listed in every cell that they touch, so that a candidate meets only
// its neighbours.
class BoxGrid {
 public:
  explicit BoxGrid(const std::vector<Fruit>& fruits)
      : side_(std::clamp(static_cast<int>(std::sqrt(fruits.size())) / 4, 1, 64)),
        cells_(static_cast<size_t>(side_) * side_) {
    for (const Fruit& fruit : fruits) extent_ = std::max({extent_, fruit.box.x2, fruit.box.y2});
  }

  // Calls visit(indices) for the cells under `box` until one call returns true.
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
  std::vector<std::vector<int>> cells_;
};

// Calls suppress(fruit, index) for each fruit that the kept one at `index` covers.
template <typename Suppressor>
std::vector<Fruit> KeepBest(std::vector<Fruit> candidates, float max_iou,
                            const Suppressor& suppress) {
  std::ranges::stable_sort(candidates, std::greater(), &Fruit::score);
  BoxGrid grid(candidates);
  std::vector<Fruit> kept;
  for (const Fruit& fruit : candidates) {
    const auto covers = [&](int index) { return Iou(fruit.box, kept[index].box) > max_iou; };
    // A box that covers over half of another holds its centre, and is listed in that cell.
    const Box where = max_iou >= 0.5F
                          ? Box::FromCentre(fruit.box.CentreX(), fruit.box.CentreY(), 0, 0)
                          : fruit.box;
    const bool is_covered = grid.AnyCell(where, [&](const std::vector<int>& indices) {
      const auto found = std::ranges::find_if(indices, covers);
      if (found != indices.end()) suppress(fruit, *found);
      return found != indices.end();
    });
    if (is_covered) continue;
    grid.AnyCell(fruit.box, [&](std::vector<int>& indices) {
      indices.push_back(static_cast<int>(kept.size()));
      return false;
    });
    kept.push_back(fruit);
  }
  return kept;
}

struct BoxAverage {
  void Add(const Fruit& fruit) {
    sum += double{fruit.score} * cv::Vec4d(fruit.box.x1, fruit.box.y1, fruit.box.x2, fruit.box.y2);
    weight += fruit.score;
  }
  Box Mean() const {
    const cv::Vec4f mean = sum / weight;
    return {mean[0], mean[1], mean[2], mean[3]};
  }

  cv::Vec4d sum;
  double weight = 0;
};

}  // namespace

std::vector<Fruit> SuppressOverlaps(std::vector<Fruit> candidates, float max_iou) {
  return KeepBest(std::move(candidates), max_iou, [](const Fruit& /*fruit*/, int /*index*/) {});
}

std::vector<Fruit> MergeOverlaps(std::vector<Fruit> candidates, float max_iou) {
  std::vector<BoxAverage> averages(candidates.size());
  std::vector<Fruit> kept =
      KeepBest(std::move(candidates), max_iou, [&](const Fruit& fruit, int index) {
        if (fruit.score >= kMinAveragedScore) averages[index].Add(fruit);
      });
  for (size_t index = 0; index < kept.size(); ++index) {
    if (averages[index].weight == 0) continue;
    averages[index].Add(kept[index]);
    kept[index].box = averages[index].Mean();
  }
  return kept;
}

}  // namespace pomona
