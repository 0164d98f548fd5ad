#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "model/model.h"

namespace pomona {

struct QuantizeOptions {
  fs::path data;
  int photos = 48;        // of the training split, to calibrate on
  double max_loss = 0.5;  // in points of AP50:95
  int threads = 0;
};

struct Standing {
  double ap50 = 0;
  double ap = 0;
  double milliseconds = 0;  // for a decoded photo
};

struct QuantizeSummary {
  Model model;
  Standing before;  // on the validation split
  Standing after;
  bool keeps_accuracy = false;
  std::vector<std::string> warnings;
  std::vector<std::string> failures;  // photos that could not be read
};

// Quantises for the greatest speed and, while that loses too much, again with more care. If no
// attempt is good enough, it gives the most accurate.
QuantizeSummary QuantizeAndCheck(const Model& model, const QuantizeOptions& options);

}  // namespace pomona
