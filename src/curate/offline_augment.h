#pragma once

#include <string>
#include <vector>

#include "curate/dataset_writer.h"

namespace pomona {

struct OfflineRecipe {
  // One copy of each training photo for each entry: an alteration's name, or several joined by "+".
  // "pair" draws two of the other entries.
  std::vector<std::string> copies;
  bool equalize = false;
  int seed = 0;
};

// cfruit or persimmon.
OfflineRecipe PapersRecipe(const std::string& name);

// Throws unless the recipe and the dataset can be used.
void Validate(const OfflineRecipe& recipe, const Dataset& dataset);

struct Augmented {
  WrittenDataset written;
  // Training photos with a copy or an overlapping tile in another split. They get no copies.
  std::vector<fs::path> leaking;
};

// Writes the dataset with the training split enlarged, and the others as they are.
Augmented AugmentDataset(Dataset dataset, const OfflineRecipe& recipe, const fs::path& folder,
                         int threads, const Progress& progress = {});

}  // namespace pomona
