#pragma once

#include <string>
#include <vector>

#include "core/box.h"
#include "core/files.h"

namespace pomona {

struct Sample {
  fs::path image;
  std::vector<Label> labels;  // in fractions of the upright photo's width and height
};

struct Split {
  std::vector<std::string> class_names;
  std::vector<Sample> samples;
  std::vector<std::string> warnings;  // what was repaired or assumed
};

// Lists one split of a YOLO dataset and reads its labels, afresh and without writing anything.
// Labels that cannot be trusted are an error, which lists them by file and line.
Split LoadSplit(const fs::path& data_yaml, const std::string& split_name);

}  // namespace pomona
