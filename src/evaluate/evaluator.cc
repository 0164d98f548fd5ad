#include "evaluate/evaluator.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

namespace pomona {
namespace {

constexpr int kLastPoint = std::tuple_size_v<PrecisionCurve> - 1;

// Computed as NumPy's linspace does, so that ties fall as in pycocotools.
double RecallPoint(int index) { return index * (1.0 / kLastPoint); }

// For each point of the curve, how many correct detections reach its recall, or for YOLOv5 pass it.
using Milestones = std::array<int64_t, kLastPoint + 2>;

Milestones MilestonesOf(int64_t labels, bool as_yolov5) {
  Milestones needed{};
  for (int point = 0; point <= kLastPoint; ++point) {
    const double recall = RecallPoint(point);
    int64_t& count = needed[point] = static_cast<int64_t>(recall * static_cast<double>(labels));
    if (count > 0 && !as_yolov5 && Share(count - 1, labels) >= recall) --count;
    while (as_yolov5 ? Share(count, labels) <= recall : Share(count, labels) < recall) ++count;
  }
  needed.back() = std::numeric_limits<int64_t>::max();
  return needed;
}

// Follows the detections that are not false at one IoU threshold, from the best down.
class CurveTracer {
 public:
  explicit CurveTracer(const Milestones& needed) : needed_(needed) {}

  // `seen` counts all detections so far, with this one.
  void Add(int repeats, bool is_ignored, int64_t seen) {
    if (is_ignored) {
      ignored_ += repeats;
      return;
    }
    correct_ += repeats;
    for (; correct_ >= needed_[reached_]; ++reached_) Store();
    peak_ = std::max(peak_, Share(correct_, seen - ignored_));
  }

  // At each recall, the best precision reached there or beyond. COCO has 0 past the last recall,
  // and YOLOv5 a straight line down to it.
  PrecisionCurve Finish(int64_t seen, int64_t labels, bool as_yolov5) {
    Store();
    for (int point = kLastPoint - 1; point >= 0; --point)
      best_[point] = std::max(best_[point], best_[point + 1]);
    for (int point = reached_; as_yolov5 && point < kLastPoint; ++point) {
      best_[point] = Share(correct_, seen - ignored_) * (1 - RecallPoint(point)) /
                     (1 - Share(correct_, labels));
    }
    return best_;
  }

 private:
  void Store() {
    if (reached_ > 0) best_[reached_ - 1] = std::exchange(peak_, 0);
  }

  const Milestones& needed_;
  int64_t correct_ = 0;
  int64_t ignored_ = 0;
  int reached_ = 0;  // points of the curve
  double peak_ = 0;  // since the last of them
  PrecisionCurve best_{};
};

double AreaUnder(const PrecisionCurve& curve, bool by_trapezoids) {
  const double sum = std::accumulate(curve.rbegin(), curve.rend(), 0.0);
  return by_trapezoids ? (sum - (curve.front() + curve.back()) / 2) / kLastPoint
                       : sum / (kLastPoint + 1);
}

}  // namespace

Evaluator::Evaluator(std::span<const Scene> scenes, int class_count, const MatchOptions& options)
    : as_yolov5_(options.as_yolov5), scene_count_(scenes.size()), classes_(class_count) {
  for (int index = 0; index < std::ssize(scenes); ++index) {
    const Scene& scene = scenes[index];
    for (const Label& label : scene.labels) {
      if (options.Covers(label.box)) classes_[label.class_id].label_scenes.push_back(index);
    }
    const std::vector<Verdict> verdicts = Match(scene, options);
    for (size_t fruit = 0; fruit < verdicts.size(); ++fruit) {
      if (verdicts[fruit].ignored == Verdict::kAll) continue;
      classes_[scene.fruits[fruit].class_id].detections.push_back(
          {scene.fruits[fruit].score, index, verdicts[fruit]});
    }
  }
  for (ClassRecord& record : classes_) {
    std::ranges::stable_sort(record.detections, std::greater(), &Detection::score);
    for (const auto& [score, scene, verdict] : record.detections) {
      for (unsigned bits = verdict.correct | verdict.ignored; bits != 0; bits &= bits - 1) {
        const int threshold = std::countr_zero(bits);
        record.hits[threshold].push_back({static_cast<int>(record.scenes.size()), scene,
                                          (verdict.ignored >> threshold & 1) != 0});
      }
      record.scenes.push_back(scene);
    }
  }
}

Accuracy Evaluator::SummarizeClass(const ClassRecord& record, float confidence,
                                   std::span<const int> repeats) const {
  Accuracy accuracy;
  Counts& counts = accuracy.counts;
  for (const int scene : record.label_scenes) counts.labels += repeats[scene];
  // How many detections come before each rank.
  const auto before = std::make_unique_for_overwrite<int[]>(record.scenes.size() + 1);
  int seen = before[0] = 0;
  for (size_t rank = 0; rank < record.scenes.size(); ++rank)
    before[rank + 1] = seen += repeats[record.scenes[rank]];

  const auto confident =
      std::ranges::upper_bound(record.detections, confidence, std::greater(), &Detection::score) -
      record.detections.begin();
  counts.detections = before[confident];
  for (const Hit& hit : record.hits[0]) {
    if (hit.rank >= confident) break;
    if (hit.is_ignored) {
      counts.detections -= repeats[hit.scene];
    } else {
      counts.correct += repeats[hit.scene];
    }
  }
  if (counts.labels == 0) return accuracy;

  const Milestones milestones = MilestonesOf(counts.labels, as_yolov5_);
  for (int threshold = kThresholds - 1; threshold >= 0; --threshold) {
    CurveTracer tracer(milestones);
    for (const Hit& hit : record.hits[threshold])
      tracer.Add(repeats[hit.scene], hit.is_ignored, before[hit.rank + 1]);
    accuracy.curve = tracer.Finish(seen, counts.labels, as_yolov5_);
    accuracy.ap50 = AreaUnder(accuracy.curve, as_yolov5_);
    accuracy.ap += accuracy.ap50;
  }
  accuracy.ap /= kThresholds;
  return accuracy;
}

Metrics Evaluator::Summarize(float confidence, std::span<const int> repeats) const {
  const std::vector<int> once(repeats.empty() ? scene_count_ : 0, 1);
  if (repeats.empty()) repeats = once;
  Metrics metrics;
  for (const ClassRecord& record : classes_)
    metrics.by_class.push_back(SummarizeClass(record, confidence, repeats));
  const auto labelled = static_cast<double>(std::ranges::count_if(
      metrics.by_class, [](const Accuracy& one) { return one.counts.labels > 0; }));
  Accuracy& overall = metrics.overall;
  for (const Accuracy& accuracy : metrics.by_class) {
    overall.counts.labels += accuracy.counts.labels;
    overall.counts.detections += accuracy.counts.detections;
    overall.counts.correct += accuracy.counts.correct;
    if (accuracy.counts.labels == 0) continue;
    overall.ap50 += accuracy.ap50 / labelled;
    overall.ap += accuracy.ap / labelled;
    for (int point = 0; point <= kLastPoint; ++point)
      overall.curve[point] += accuracy.curve[point] / labelled;
  }
  return metrics;
}

int64_t Evaluator::LabelCount() const {
  int64_t count = 0;
  for (const ClassRecord& record : classes_) count += std::ssize(record.label_scenes);
  return count;
}

std::vector<Counts> Evaluator::Sweep(int steps) const {
  std::vector<Counts> sweep(steps + 1, {.labels = LabelCount()});
  for (const ClassRecord& record : classes_) {
    for (const Detection& detection : record.detections) {
      Counts& counts = sweep[static_cast<int>(detection.score * static_cast<double>(steps))];
      ++counts.detections;
      counts.correct += detection.verdict.correct & 1;
    }
  }
  for (int step = steps - 1; step >= 0; --step) {
    sweep[step].detections += sweep[step + 1].detections;
    sweep[step].correct += sweep[step + 1].correct;
  }
  return sweep;
}

std::optional<float> Evaluator::ChooseConfidence(double min_precision) const {
  std::vector<Detection> all;
  for (const ClassRecord& record : classes_) all.append_range(record.detections);
  std::ranges::sort(all, std::greater(), &Detection::score);

  const auto merit = [&](const Counts& counts) {
    return min_precision == 0
               ? std::pair(counts.F1(), 0.0)
               : std::pair(std::min(counts.Precision(), min_precision), counts.Recall());
  };
  Counts counts{.labels = LabelCount()};
  Counts best = counts;
  std::optional<float> chosen;
  for (size_t index = 0; index < all.size(); ++index) {
    ++counts.detections;
    counts.correct += all[index].verdict.correct & 1;
    const float score = all[index].score;
    const bool is_last = index + 1 == all.size();
    if ((!is_last && all[index + 1].score == score) || merit(counts) <= merit(best)) continue;
    best = counts;
    // The safest place in the gap, unless there is no number in it.
    const float next = is_last ? std::min(score, kEvaluationConfidence) : all[index + 1].score;
    chosen = std::max((score + next) / 2, std::nextafter(next, score));
  }
  return chosen;
}

}  // namespace pomona
