#pragma once

#include "dataset/photo_store.h"
#include "train/checkpoint.h"
#include "train/train.h"

namespace pomona {

// A run that is ready for its next epoch.
struct TrainingRun {
  fs::path folder;
  Checkpoint state;
  PhotoStore train_photos;
  PhotoStore val_photos;
};

// The part of training that needs LibTorch, and all that the training module exports.
// It changes `state` only between epochs, and calls `after_epoch` each time, until that says false.
using EpochLoop = void(TrainingRun& run, const TrainObserver& observer,
                       const std::function<bool()>& after_epoch);
extern "C" __attribute__((visibility("default"))) EpochLoop PomonaRunEpochs;

// Finds PomonaRunEpochs in the module beside this program.
EpochLoop* LoadTrainingModule();

}  // namespace pomona
