#pragma once

#include "train/module.h"
#include "train/torch/device.h"
#include "train/torch/team.h"

namespace pomona {

// See Trainer::RunEpochs.
void RunEpochs(TrainingRun& run, const Device& device, Team& team, const TrainObserver& observer,
               const std::function<bool()>& after_epoch);

}  // namespace pomona
