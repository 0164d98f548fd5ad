#pragma once

#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace pomona {

// What a CSV file says about photos: its first column names them, and its first row names the
// columns.
struct PhotoTable {
  std::vector<std::string> columns;             // after the first, in lower case
  std::vector<std::vector<std::string>> cells;  // by sample and column; empty if it has no row
  std::vector<std::string> strangers;           // names that are not among the samples
};

PhotoTable ReadPhotoTable(const fs::path& file, std::span<const Sample> samples);

}  // namespace pomona
