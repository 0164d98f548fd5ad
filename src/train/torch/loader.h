#pragma once

#include <ATen/core/Tensor.h>

#include <future>
#include <queue>
#include <vector>

#include "train/module.h"
#include "train/torch/loss.h"

namespace pomona {

struct Batch {
  at::Tensor pictures;  // bytes: [pictures, side, side, 3]; there may be none
  Targets targets;
};

// One rank's batches of one epoch. A batch over all ranks holds the same pictures however many
// ranks share it.
class EpochLoader {
 public:
  EpochLoader(const TrainingRun& run, const Rank& rank, int epoch, bool for_gpu);

  int BatchCount() const;
  Batch Next();

 private:
  Batch Load(int batch) const;

  const TrainingRun& run_;
  Rank rank_;
  int epoch_;
  bool for_gpu_;
  std::vector<int> order_;  // photo + crop * photo count
  int started_ = 0;
  std::queue<std::future<Batch>> ahead_;  // last, since its threads read the rest
};

}  // namespace pomona
