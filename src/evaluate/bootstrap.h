#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "evaluate/evaluator.h"

namespace pomona {

// A figure that tables and intervals are given for.
struct Figure {
  std::string_view key;  // in JSON
  std::string_view title;
  double (*of)(const Accuracy&);
  bool needs_labels = true;

  // Without labels there is nothing to find, and 0 would read as failure.
  bool AppliesTo(const Counts& counts) const {
    return counts.labels > 0 || (!needs_labels && counts.detections > 0);
  }
};

inline constexpr auto kFigures = std::to_array<Figure>({
    {"precision", "precision", [](const Accuracy& one) { return one.counts.Precision(); },
     /*needs_labels=*/false},
    {"recall", "recall", [](const Accuracy& one) { return one.counts.Recall(); }},
    {"f1", "F1", [](const Accuracy& one) { return one.counts.F1(); }},
    {"ap50", "AP50", [](const Accuracy& one) { return one.ap50; }},
    {"ap", "AP50:95", [](const Accuracy& one) { return one.ap; }},
    {"fdr", "FDR", [](const Accuracy& one) { return one.counts.FalseDetectionRate(); },
     /*needs_labels=*/false},
    {"ldr", "LDR", [](const Accuracy& one) { return one.counts.LeakRate(); }},
});

// For each of kFigures, its value in each trial.
using Trials = std::array<std::vector<double>, kFigures.size()>;

// Scores `count` test sets drawn from this one. Whole groups of scenes are drawn, since the tiles
// of one photo are not independent. The draws depend only on `groups`, so two detectors' trials
// come in pairs.
Trials Bootstrap(const Evaluator& evaluator, float confidence,
                 std::span<const std::vector<int>> groups, int count, int threads);

struct Interval {
  double low = 0;
  double high = 0;
};

// The middle 95%.
Interval IntervalOf(const std::vector<double>& values);
Interval IntervalOfDifference(std::vector<double> values, std::span<const double> baseline);

}  // namespace pomona
