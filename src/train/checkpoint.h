#pragma once

#include <vector>

#include "core/files.h"
#include "model/model.h"
#include "train/history.h"
#include "train/options.h"

namespace pomona {

// The whole state of a run between two epochs. There is no random state, since every draw is a
// function of the seed, the epoch and the photo.
struct Checkpoint {
  TrainOptions options;
  Model model;       // with the averaged weights, so that the file also serves as a model
  Weights weights;   // as the optimiser has them
  Weights velocity;  // the optimiser's momentum; empty at the start
  int64_t steps = 0;
  double done = 0;  // share of the epochs, or of the time budget
  std::vector<EpochRecord> history;
};

std::string EncodeCheckpoint(const Checkpoint& checkpoint);
Checkpoint DecodeCheckpoint(std::string_view bytes);
Checkpoint LoadCheckpoint(const fs::path& path);

}  // namespace pomona
