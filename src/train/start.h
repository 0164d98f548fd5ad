#pragma once

#include "dataset/photo_store.h"
#include "train/checkpoint.h"
#include "train/train.h"

namespace pomona {

struct Splits {
  Split train;
  Split val;
};

Splits LoadSplits(const fs::path& data_yaml, const TrainObserver& observer);

// The model with its starting weights, and the options that were left open settled, but for the
// batch size.
Checkpoint StartingState(const TrainOptions& options, const Split& train,
                         const TrainObserver& observer);

void RefitAnchors(const PhotoStore& photos, Checkpoint& state, const TrainObserver& observer);

}  // namespace pomona
