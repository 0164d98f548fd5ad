#include "evaluate/matching.h"

#include <span>

namespace pomona {
namespace {

// Computed as NumPy's linspace does, so that ties fall as in pycocotools.
double IouThreshold(int index) { return 0.5 + index * ((0.95 - 0.5) / (kThresholds - 1)); }

struct Overlap {
  int label = 0;
  double iou = 0;
  bool is_covered = true;

  // Any label of the wanted size goes before any other.
  auto Rank() const { return std::pair(is_covered, iou); }
};

Verdict Claim(std::span<const Overlap> overlaps, bool is_covered, std::vector<uint16_t>& taken) {
  Verdict verdict{.ignored = is_covered ? uint16_t{0} : Verdict::kAll};
  for (int threshold = 0; threshold < kThresholds && !overlaps.empty(); ++threshold) {
    const auto bit = static_cast<uint16_t>(1 << threshold);
    const Overlap* best = nullptr;
    for (const Overlap& overlap : overlaps) {
      if (overlap.iou < IouThreshold(threshold) || (taken[overlap.label] & bit) != 0) continue;
      if (best == nullptr || overlap.Rank() >= best->Rank()) best = &overlap;
    }
    if (best == nullptr) continue;
    taken[best->label] |= bit;
    verdict.ignored &= ~bit;
    (best->is_covered ? verdict.correct : verdict.ignored) |= bit;
    if (threshold == 0) verdict.label = best->label;
  }
  return verdict;
}

}  // namespace

std::vector<Verdict> Match(const Scene& scene, const MatchOptions& options) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(scene.fruits.size());
  std::vector<uint16_t> taken(scene.labels.size());
  std::vector<std::pair<float, int>> by_x;
  for (int index = 0; index < std::ssize(scene.labels); ++index)
    by_x.emplace_back(scene.labels[index].box.CentreX(), index);
  std::ranges::sort(by_x);
  std::vector<Overlap> overlaps;
  for (const Fruit& fruit : scene.fruits) {
    overlaps.clear();
    // A box that covers half of another holds its centre.
    const float slack = 0.01F * fruit.box.Width();
    for (auto at = std::ranges::lower_bound(by_x, std::pair(fruit.box.x1 - slack, 0));
         at != by_x.end() && at->first <= fruit.box.x2 + slack; ++at) {
      const int index = at->second;
      const Label& label = scene.labels[index];
      if (label.class_id != fruit.class_id && !options.any_class) continue;
      const double iou = Iou(fruit.box, label.box);
      if (iou >= IouThreshold(0)) overlaps.push_back({index, iou, options.Covers(label.box)});
    }
    std::ranges::sort(overlaps, {}, &Overlap::label);  // for ties
    if (options.as_yolov5 && !overlaps.empty())
      overlaps = {std::ranges::max(overlaps, {}, &Overlap::iou)};
    verdicts.push_back(Claim(overlaps, options.Covers(fruit.box), taken));
  }
  return verdicts;
}

}  // namespace pomona
