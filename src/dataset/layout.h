#pragma once

#include <string>
#include <vector>

#include "dataset/coco_index.h"
#include "dataset/problem.h"

namespace pomona {

// Where a dataset's photos lie, and which split each belongs to.
struct Layout {
  struct Part {
    std::string split;
    std::vector<fs::path> photos;  // full paths, sorted
    bool whole_folders = true;     // as opposed to a choice from them
  };

  fs::path root;
  fs::path data_yaml;  // empty if there is none
  std::vector<std::string> class_names;
  bool equalized = false;
  std::vector<Part> parts;
  CocoIndex coco;
  std::vector<Problem> problems;
};

// `data` is a data.yaml, a COCO file or a folder; docs/datasets.md lists the layouts. A data.yaml
// is also searched for `other_split`.
Layout FindLayout(const fs::path& data, const std::string& other_split);

}  // namespace pomona
