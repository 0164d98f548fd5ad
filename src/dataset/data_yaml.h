#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace pomona {

// What a data.yaml says about one split. No other key, `download` included, is ever looked at.
struct DataYaml {
  std::vector<std::string> class_names;  // empty if the file gives none
  fs::path root;
  std::vector<fs::path> sources;  // folders and list files, all of which exist
};

DataYaml ReadDataYaml(const fs::path& file, const std::string& split);

// A path as written in a dataset, perhaps on Windows.
fs::path PortablePath(std::string written);

}  // namespace pomona
