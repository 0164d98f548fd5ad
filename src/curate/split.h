#pragma once

#include <string>
#include <vector>

#include "curate/groups.h"
#include "curate/survey.h"

namespace pomona {

struct SplitOptions {
  std::vector<double> ratio{80, 20};  // train, val and perhaps test; only their proportions matter
  int seed = 0;
  bool tiles = true;       // whether names such as a1_0, a1_1 are taken for tiles of one photo
  bool lookalikes = true;  // whether altered copies and overlapping pictures stay together
  fs::path groups;         // a CSV file: photos with the same value in a column stay together
  std::string
      group_by;  // "folder", or a regular expression: photos whose names match alike stay together
};

// The shares in a text such as 80/10/10.
std::vector<double> ParseRatio(const std::string& text);

// For each group, the index of its split. It follows `ratio` in the photos, in the boxes of each
// class and in the photos without fruit, as closely as the groups allow.
std::vector<int> AssignGroups(std::span<const Sample> samples,
                              std::span<const std::vector<int>> groups, int class_count,
                              const SplitOptions& options);

struct NewSplits {
  Dataset dataset;  // its problems are the photos that could not be read, and were left out
  int groups = 0;
  int largest_group = 0;
};

// Pools all the photos and divides them afresh.
NewSplits SplitDataset(const Dataset& source, const SplitOptions& options, int threads,
                       const Progress& progress = {});

}  // namespace pomona
