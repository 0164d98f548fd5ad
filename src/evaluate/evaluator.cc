#include "evaluate/evaluator.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

namespace pomona {
namespace {

constexpr int kLastPoint = std::tuple_size_v<PrecisionCurve> - 1;

// Computed as NumPy's linspace does, so that ties fall as in pycocotools.
double RecallPoint(int index) { return index * (1.0 / kLastPoint); }

// Follows the detections at one IoU threshold, from the best down.
class CurveTracer {
 public:
  explicit CurveTracer(int64_t labels = 0, bool as_yolov5 = false)
      : labels_(labels), as_yolov5_(as_yolov5) {
    Advance();
  }

  // `seen` counts all detections so far, with this one.
  void AddCorrect(int repeats, int64_t seen) {
    correct_ += repeats;
    while (correct_ >= needed_) Advance();
    if (point_ >= 0) best_[point_] = std::max(best_[point_], Share(correct_, seen - ignored_));
  }
  void AddIgnored(int repeats) { ignored_ += repeats; }

  // At each recall, the best precision reached there or beyond. COCO has 0 past the last recall,
  // and YOLOv5 a straight line down to it.
  PrecisionCurve Finish(int64_t seen) {
    std::inclusive_scan(best_.rbegin(), best_.rend(), best_.rbegin(),
                        [](double a, double b) { return std::max(a, b); });
    for (int point = point_ + 1; as_yolov5_ && point < kLastPoint; ++point) {
      best_[point] = Share(correct_, seen - ignored_) * (1 - RecallPoint(point)) /
                     (1 - Share(correct_, labels_));
    }
    return best_;
  }

 private:
  // Works out how many correct detections pass the next point, so that each need not be divided.
  void Advance() {
    if (++point_ == kLastPoint || labels_ == 0) {
      needed_ = std::numeric_limits<int64_t>::max();
      return;
    }
    const double recall = RecallPoint(point_ + 1);
    needed_ = static_cast<int64_t>(recall * static_cast<double>(labels_)) - 1;
    while (as_yolov5_ ? Share(needed_, labels_) <= recall : Share(needed_, labels_) < recall)
      ++needed_;
  }

  int64_t labels_;
  bool as_yolov5_;
  int64_t correct_ = 0;
  int64_t ignored_ = 0;
  int64_t needed_ = 0;
  int point_ = -2;  // the last that the recall has passed, once the constructor has advanced
  PrecisionCurve best_{};
};

double AreaUnder(const PrecisionCurve& curve, bool by_trapezoids) {
  const double sum = std::accumulate(curve.rbegin(), curve.rend(), 0.0);
  return by_trapezoids ? (sum - (curve.front() + curve.back()) / 2) / kLastPoint
                       : sum / (kLastPoint + 1);
}

}  // namespace

Evaluator::Evaluator(std::span<const Scene> scenes, int class_count, const MatchOptions& options)
    : as_yolov5_(options.as_yolov5), classes_(class_count) {
  for (int index = 0; index < std::ssize(scenes); ++index) {
    const Scene& scene = scenes[index];
    for (const Label& label : scene.labels) {
      if (options.Covers(label.box)) classes_[label.class_id].label_scenes.push_back(index);
    }
    const std::vector<Verdict> verdicts = Match(scene, options);
    for (size_t fruit = 0; fruit < verdicts.size(); ++fruit) {
      if (verdicts[fruit].ignored == Verdict::kAll) continue;
      classes_[scene.fruits[fruit].class_id].detections.push_back(
          {scene.fruits[fruit].score, index, verdicts[fruit].correct, verdicts[fruit].ignored});
    }
  }
  for (ClassRecord& record : classes_)
    std::ranges::stable_sort(record.detections, std::greater(), &Detection::score);
}

Accuracy Evaluator::SummarizeClass(const ClassRecord& record, float confidence,
                                   std::span<const int> repeats) const {
  const auto repeats_of = [&](int scene) { return repeats.empty() ? 1 : repeats[scene]; };
  Accuracy accuracy;
  Counts& counts = accuracy.counts;
  for (const int scene : record.label_scenes) counts.labels += repeats_of(scene);

  std::array<CurveTracer, kThresholds> tracers;
  tracers.fill(CurveTracer(counts.labels, as_yolov5_));
  int64_t seen = 0;
  for (const Detection& detection : record.detections) {
    const int times = repeats_of(detection.scene);
    seen += times;
    if (detection.score >= confidence && (detection.ignored & 1) == 0) {
      counts.detections += times;
      counts.correct += (detection.correct & 1) != 0 ? times : 0;
    }
    if ((detection.correct | detection.ignored) == 0 || times == 0) continue;
    for (unsigned bits = detection.ignored; bits != 0; bits &= bits - 1)
      tracers[std::countr_zero(bits)].AddIgnored(times);
    for (unsigned bits = detection.correct; bits != 0; bits &= bits - 1)
      tracers[std::countr_zero(bits)].AddCorrect(times, seen);
  }
  if (counts.labels == 0) return accuracy;

  accuracy.curve = tracers[0].Finish(seen);
  accuracy.ap50 = accuracy.ap = AreaUnder(accuracy.curve, as_yolov5_);
  for (int threshold = 1; threshold < kThresholds; ++threshold)
    accuracy.ap += AreaUnder(tracers[threshold].Finish(seen), as_yolov5_);
  accuracy.ap /= kThresholds;
  return accuracy;
}

Metrics Evaluator::Summarize(float confidence, std::span<const int> repeats) const {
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
      counts.correct += detection.correct & 1;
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
  for (const ClassRecord& record : classes_)
    all.insert(all.end(), record.detections.begin(), record.detections.end());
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
    counts.correct += all[index].correct & 1;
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
