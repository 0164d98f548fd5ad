#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "dataset/dataset.h"

namespace pomona {

// Finds the photo that a table or another program's output means by a name or a path, which may be
// from another machine and may lack its extension.
class PhotoLookup {
 public:
  explicit PhotoLookup(std::span<const Sample> samples);

  // The sample whose path ends most like `written`. It throws if two do.
  std::optional<int> Find(const std::string& written) const;

 private:
  static constexpr int kSeveral = -1;
  std::unordered_map<std::string, int> by_ending_;
  std::vector<std::string> splits_;  // as each sample's folder names it, if it does
};

// What a CSV file says about photos: its first column names them, and its first row names the
// columns.
struct PhotoTable {
  std::vector<std::string> columns;             // after the first, in lower case
  std::vector<std::vector<std::string>> cells;  // by sample and column; empty if it has no row
  int foreign_rows = 0;                         // about photos that are not among the samples
};

PhotoTable ReadPhotoTable(const fs::path& file, std::span<const Sample> samples);

}  // namespace pomona
