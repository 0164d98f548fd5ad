#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/box.h"

namespace pomona {

// Average precision needs detections of every confidence; those below this add next to nothing.
inline constexpr float kEvaluationConfidence = 0.001F;

// Detections of at least some confidence against labels, matched at IoU 0.5.
struct Counts {
  int64_t labels = 0;
  int64_t detections = 0;
  int64_t correct = 0;

  double Precision() const { return Share(correct, detections); }
  double Recall() const { return Share(correct, labels); }
  double F1() const { return Share(2 * correct, labels + detections); }
  double FalseDetectionRate() const { return Share(detections - correct, detections); }
  double LeakRate() const { return Share(labels - correct, labels); }

 private:
  static double Share(int64_t part, int64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }
};

struct Accuracy {
  Counts counts;
  double ap50 = 0;
  double ap = 0;  // the mean over IoU 0.50, 0.55 … 0.95
};

struct Metrics {
  Accuracy overall;  // counts are summed; AP is the mean over the classes that have labels
  std::vector<Accuracy> by_class;
};

// Scores detections as COCO does, but with no cap on their number.
class Evaluator {
 public:
  explicit Evaluator(int class_count) : classes_(class_count) {}

  // One photo. `fruits` are sorted best first, and in the same units as `labels`.
  void Add(std::span<const Fruit> fruits, std::span<const Label> labels);

  // `confidence` bears on the counts only.
  Metrics Summarize(float confidence) const;

  // The confidence that gives the highest overall F1, or `fallback` if nothing was found.
  float BestConfidence(float fallback) const;

 private:
  struct Detection {
    float score = 0;
    uint16_t matched = 0;  // bit t: correct at the t-th IoU threshold
  };
  struct ClassRecord {
    int64_t labels = 0;
    std::vector<Detection> detections;
  };

  static double AveragePrecision(std::span<const Detection> sorted, int64_t labels, int threshold);

  std::vector<ClassRecord> classes_;
};

}  // namespace pomona
