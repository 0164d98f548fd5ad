#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dataset/annotation.h"

namespace pomona {

struct Sample {
  fs::path image;
  std::vector<Label> labels;  // in fractions of the upright photo's width and height
  fs::path label_file;        // empty if it has none
  std::string coco_id;        // if that is a COCO file
};

std::vector<fs::path> ImagesOf(std::span<const Sample> samples);

struct Split {
  std::vector<std::string> class_names;
  std::vector<Sample> samples;
  std::vector<std::string> warnings;  // from LoadSplit: what was repaired or assumed
  std::string name;
  bool has_class_order = true;               // or else the names are only sorted by the alphabet
  bool equalized = false;                    // whether the dataset's training photos are
  std::map<int64_t, int> class_of_category;  // if its labels are in COCO files
};

struct Dataset {
  fs::path root;
  std::vector<Split> splits;  // at least one
  std::vector<Problem> problems;

  const std::vector<std::string>& ClassNames() const { return splits.front().class_names; }
};

struct ReadOptions {
  std::optional<LabelFormat> format;  // by default, whichever each photo has
  LabelFrame frame = LabelFrame::kChecked;
  std::string only_split;  // others may then come back without labels
};

// Lists a dataset and reads its labels, afresh and without writing anything. `data` is a data.yaml,
// a COCO file or a folder. Faults in labels are returned, not thrown.
Dataset ReadDataset(const fs::path& data, const ReadOptions& options = {});

// Throws an Error that lists the errors among `problems`, or else returns the warnings, summed up.
std::vector<std::string> RefuseErrors(const std::vector<Problem>& problems);

// One split, with labels that can be trusted. An empty name means val or, in a dataset that has not
// been split, all photos.
Split LoadSplit(const fs::path& data, const std::string& split_name);

}  // namespace pomona
