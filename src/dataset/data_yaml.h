#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/files.h"

namespace pomona {

// What a data.yaml says. No other key, `download` included, is ever looked at.
struct DataYaml {
  struct Entry {
    std::string split;
    int line = 0;
    std::vector<fs::path> sources;  // folders, list files and COCO files, all of which exist
    std::string fault;              // if one does not
  };

  std::vector<std::string> class_names;  // empty if the file gives none
  fs::path root;
  bool equalized = false;
  std::vector<Entry> entries;
};

// Reads the entries train, val, test and unassigned, and `other_split` if it is not empty.
DataYaml ReadDataYaml(const fs::path& file, const std::string& other_split);

// For a dataset whose photos lie in images/SPLIT.
std::string FormatDataYaml(std::span<const std::string> splits,
                           std::span<const std::string> class_names, bool equalized);

// Those that are not blank, trimmed.
std::vector<std::string> ReadLines(const fs::path& file);

}  // namespace pomona
