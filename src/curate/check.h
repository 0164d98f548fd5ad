#pragma once

#include <vector>

#include "curate/survey.h"

namespace pomona {

// The finest usual head has cells of 8 pixels, and fruit of less than one cell are mostly missed.
inline constexpr float kTinyFruit = 8;

struct CheckResult {
  Dataset dataset;
  std::vector<Problem> problems;  // all of them, by kind, errors first
  int imgsz = 0;
  std::vector<float> fruit_sides;  // the root of each box's area, with its photo scaled to `imgsz`
};

CheckResult CheckDataset(const fs::path& data, int imgsz, int threads,
                         const Progress& progress = {});

// Of each class.
std::vector<int64_t> CountBoxes(const Split& split);

}  // namespace pomona
