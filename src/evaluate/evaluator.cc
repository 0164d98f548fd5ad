#include "evaluate/evaluator.h"

#include <algorithm>
#include <functional>

namespace pomona {
namespace {

constexpr int kThresholds = 10;
constexpr int kRecallPoints = 101;

// Both grids are computed as NumPy's linspace does, so that ties fall as in pycocotools.
double IouThreshold(int index) { return 0.5 + index * ((0.95 - 0.5) / (kThresholds - 1)); }
double RecallPoint(int index) { return index * (1.0 / (kRecallPoints - 1)); }

struct Overlap {
  size_t label = 0;
  double iou = 0;
};

// At each threshold, takes the free label that the detection overlaps most.
uint16_t Match(std::span<const Overlap> overlaps, std::vector<uint16_t>& taken) {
  uint16_t matched = 0;
  for (int threshold = 0; threshold < kThresholds; ++threshold) {
    const auto bit = static_cast<uint16_t>(1 << threshold);
    const Overlap* best = nullptr;
    for (const Overlap& overlap : overlaps) {
      const double needed = best == nullptr ? IouThreshold(threshold) : best->iou;
      if (overlap.iou >= needed && (taken[overlap.label] & bit) == 0) best = &overlap;
    }
    if (best == nullptr) continue;
    taken[best->label] |= bit;
    matched |= bit;
  }
  return matched;
}

}  // namespace

void Evaluator::Add(std::span<const Fruit> fruits, std::span<const Label> labels) {
  for (const Label& label : labels) ++classes_[label.class_id].labels;
  std::vector<uint16_t> taken(labels.size());
  std::vector<Overlap> overlaps;
  for (const Fruit& fruit : fruits) {
    overlaps.clear();
    for (size_t index = 0; index < labels.size(); ++index) {
      if (labels[index].class_id != fruit.class_id) continue;
      const double iou = Iou(fruit.box, labels[index].box);
      if (iou >= IouThreshold(0)) overlaps.push_back({index, iou});
    }
    classes_[fruit.class_id].detections.push_back({fruit.score, Match(overlaps, taken)});
  }
}

// The mean, over 101 recalls, of the best precision reached at that recall or beyond.
double Evaluator::AveragePrecision(std::span<const Detection> sorted, int64_t labels,
                                   int threshold) {
  std::vector<Counts> curve;  // one point for each correct detection
  Counts counts{.labels = labels};
  for (const Detection& detection : sorted) {
    ++counts.detections;
    if ((detection.matched >> threshold & 1) == 0) continue;
    ++counts.correct;
    curve.push_back(counts);
  }
  double sum = 0;
  double best_precision = 0;
  for (int point = kRecallPoints - 1; point >= 0; --point) {
    for (; !curve.empty() && curve.back().Recall() >= RecallPoint(point); curve.pop_back()) {
      best_precision = std::max(best_precision, curve.back().Precision());
    }
    sum += best_precision;
  }
  return sum / kRecallPoints;
}

Metrics Evaluator::Summarize(float confidence) const {
  Metrics metrics;
  const auto labelled_classes = static_cast<double>(
      std::ranges::count_if(classes_, [](const ClassRecord& record) { return record.labels > 0; }));
  for (const ClassRecord& record : classes_) {
    std::vector<Detection> sorted = record.detections;
    std::ranges::stable_sort(sorted, std::greater(), &Detection::score);
    Accuracy& accuracy = metrics.by_class.emplace_back(Accuracy{{.labels = record.labels}});
    for (const Detection& detection : sorted) {
      if (detection.score < confidence) break;
      ++accuracy.counts.detections;
      accuracy.counts.correct += detection.matched & 1;
    }
    metrics.overall.counts.labels += accuracy.counts.labels;
    metrics.overall.counts.detections += accuracy.counts.detections;
    metrics.overall.counts.correct += accuracy.counts.correct;
    if (record.labels == 0) continue;

    accuracy.ap50 = accuracy.ap = AveragePrecision(sorted, record.labels, 0);
    for (int threshold = 1; threshold < kThresholds; ++threshold) {
      accuracy.ap += AveragePrecision(sorted, record.labels, threshold);
    }
    accuracy.ap /= kThresholds;
    metrics.overall.ap50 += accuracy.ap50 / labelled_classes;
    metrics.overall.ap += accuracy.ap / labelled_classes;
  }
  return metrics;
}

float Evaluator::BestConfidence(float fallback) const {
  Counts counts;
  std::vector<Detection> all;
  for (const ClassRecord& record : classes_) {
    counts.labels += record.labels;
    all.insert(all.end(), record.detections.begin(), record.detections.end());
  }
  std::ranges::sort(all, std::greater(), &Detection::score);

  double best_f1 = 0;
  float best_confidence = fallback;
  for (size_t index = 0; index < all.size(); ++index) {
    ++counts.detections;
    counts.correct += all[index].matched & 1;
    const float next_score = index + 1 < all.size() ? all[index + 1].score : kEvaluationConfidence;
    if (next_score == all[index].score || counts.F1() <= best_f1) continue;
    best_f1 = counts.F1();
    best_confidence = (all[index].score + next_score) / 2;  // the safest place in the gap
  }
  return best_confidence;
}

}  // namespace pomona
