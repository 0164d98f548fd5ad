#pragma once

#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "detect/detector.h"
#include "evaluate/evaluator.h"

namespace pomona {

struct Evaluation {
  Metrics metrics;       // by the dataset's classes
  float confidence = 0;  // at which the counts were taken
  int images = 0;
  std::vector<std::string> failures;  // photos that could not be read, and were left out
};

// Scores exactly what a Detector with these options finds. Classes are matched by name, so a model
// may know more of them than the dataset, or know them in another order.
Evaluation Evaluate(const Model& model, const Split& split, const DetectOptions& options,
                    int threads);

}  // namespace pomona
