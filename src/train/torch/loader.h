#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "train/module.h"

namespace pomona {

struct Batch {
  at::Tensor pictures;  // bytes: [pictures, side, side, 3]; there may be none
  std::vector<std::vector<Label>> labels;
};

// One rank's batches of one epoch. A batch over all ranks holds the same pictures however many
// ranks share it.
class EpochLoader {
 public:
  EpochLoader(const TrainingRun& run, const Rank& rank, int epoch);

  int BatchCount() const;
  Batch Load(int batch) const;

 private:
  const TrainingRun& run_;
  Rank rank_;
  int epoch_;
  std::vector<int> order_;  // photo + crop * photo count
};

}  // namespace pomona
