#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/arithmetic.h"
#include "evaluate/matching.h"

namespace pomona {

// Average precision needs detections of every confidence; those below this add next to nothing.
inline constexpr float kEvaluationConfidence = 0.001F;

// Detections of at least some confidence against labels, matched at IoU 0.5.
struct Counts {
  int64_t labels = 0;
  int64_t detections = 0;
  int64_t correct = 0;

  int64_t Missed() const { return labels - correct; }
  int64_t False() const { return detections - correct; }
  double Precision() const { return Share(correct, detections); }
  double Recall() const { return Share(correct, labels); }
  double F1() const { return Share(2 * correct, labels + detections); }
  double FalseDetectionRate() const { return Share(False(), detections); }
  double LeakRate() const { return Share(Missed(), labels); }
};

// The precision at IoU 0.5 and recalls of 0, 0.01 … 1, whose mean is COCO's AP50.
using PrecisionCurve = std::array<double, 101>;

struct Accuracy {
  Counts counts;
  double ap50 = 0;
  double ap = 0;  // the mean over IoU 0.50, 0.55 … 0.95
  PrecisionCurve curve{};
};

struct Metrics {
  Accuracy overall;  // counts are summed; AP is the mean over the classes that have labels
  std::vector<Accuracy> by_class;
};

// Scores detections as COCO does, but with no cap on their number. With `as_yolov5`, the curve is
// also interpolated in YOLOv5's way.
class Evaluator {
 public:
  Evaluator(std::span<const Scene> scenes, int class_count, const MatchOptions& options = {});

  // `confidence` bears on the counts only. `repeats`, if given, says how often each scene counts.
  Metrics Summarize(float confidence, std::span<const int> repeats = {}) const;

  // The overall counts at confidences of 0, 1 / steps … 1.
  std::vector<Counts> Sweep(int steps) const;

  // The confidence with the best recall at `min_precision` or, if none reaches that, with the best
  // precision. For 0 it is the one with the best F1. Nothing if no detection is correct.
  std::optional<float> ChooseConfidence(double min_precision = 0) const;

 private:
  struct Detection {
    float score = 0;
    int scene = 0;
    Verdict verdict;
  };
  // A detection that is not simply false at some threshold.
  struct Hit {
    int rank = 0;
    int scene = 0;
    bool is_ignored = false;
  };
  struct ClassRecord {
    std::vector<int> label_scenes;
    std::vector<Detection> detections;  // best first
    // The bootstrap summarises a thousand times, so that walks only these two.
    std::vector<int> scenes;  // of `detections`
    std::array<std::vector<Hit>, kThresholds> hits;
  };

  Accuracy SummarizeClass(const ClassRecord& record, float confidence,
                          std::span<const int> repeats) const;
  int64_t LabelCount() const;

  bool as_yolov5_;
  size_t scene_count_;
  std::vector<ClassRecord> classes_;
};

}  // namespace pomona
