#pragma once

#include <array>
#include <string>
#include <vector>

#include "evaluate/bootstrap.h"
#include "evaluate/test_set.h"

namespace pomona {

inline constexpr auto kSizeNames = std::to_array<std::string_view>({"small", "medium", "large"});

struct AssessOptions {
  std::array<float, 2> size_limits{32, 96};  // COCO's, as the root of a box's area in the photo
  int trials = 1000;                         // of the bootstrap
  int threads = 0;
};

// Figures over whole photos.
struct PhotoFigures {
  int photos = 0;
  int with_fruit = 0;
  int identified = 0;  // of those: every fruit found, and nothing else
  // Of detections less labels, for each photo.
  double count_mae = 0;
  double count_rmse = 0;
  double count_bias = 0;

  double IdentificationRate() const { return Share(identified, with_fruit); }
};

struct ConditionTable {
  struct Row {
    std::string value;
    Accuracy accuracy;
    PhotoFigures by_photo;
  };
  std::string name;
  bool is_estimate = false;
  std::vector<Row> rows;
};

// All that `eval` says about one detector.
struct Assessment {
  static constexpr int kSweepSteps = 1000;

  Predictions detector;        // without its fruit, which are in `scenes`
  float confidence = 0;        // its own or, if it has none, the one with the best F1 here
  std::vector<Scene> scenes;   // for each readable sample
  std::vector<Counts> counts;  // by scene
  Metrics metrics;
  Accuracy as_yolov5;
  std::array<Accuracy, kSizeNames.size()> by_size;
  PhotoFigures by_photo;
  // [labelled class][detected class]. The last row is the background, and the last column misses.
  std::vector<std::vector<int64_t>> confusion;
  std::vector<ConditionTable> conditions;
  std::vector<Counts> sweep;
  int independent_photos = 0;
  Trials trials;  // empty unless there are at least two of those
};

Assessment Assess(Predictions predictions, const TestSet& set, const AssessOptions& options);

}  // namespace pomona
