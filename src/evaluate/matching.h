#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "pomona/box.h"

namespace pomona {

// IoU 0.50, 0.55 … 0.95.
inline constexpr int kThresholds = 10;

// One photo. `fruits` are sorted best first, and in the same units as `labels`.
struct Scene {
  std::vector<Fruit> fruits;
  std::vector<Label> labels;
};

struct MatchOptions {
  // COCO gives a detection the best label that is still free, and YOLOv5 only the best of all.
  bool as_yolov5 = false;
  bool any_class = false;
  // Fruit of other areas count neither for nor against a detector.
  float min_area = 0;
  float max_area = std::numeric_limits<float>::infinity();

  // As in COCO, a box right on a limit counts on both sides. The slack is for labels kept as
  // fractions.
  bool Covers(const Box& box) const {
    return box.Area() >= 0.9999F * min_area && box.Area() <= 1.0001F * max_area;
  }
};

// Bit t of each mask is for the t-th threshold.
struct Verdict {
  static constexpr uint16_t kAll = (1 << kThresholds) - 1;
  static constexpr int kNoLabel = -1;

  uint16_t correct = 0;
  uint16_t ignored = 0;
  int label = kNoLabel;  // that it was matched with at IoU 0.5
};

// One for each fruit. A verdict does not depend on weaker fruit, so it holds at every confidence.
std::vector<Verdict> Match(const Scene& scene, const MatchOptions& options = {});

}  // namespace pomona
