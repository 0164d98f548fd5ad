#pragma once

#include <cstdint>

#include "train/options.h"

namespace pomona {

struct StepSettings {
  double rate = 0;
  double bias_rate = 0;
  double momentum = 0;
  double weight_decay = 0;
  int batches_to_sum = 1;
};

// For batch number `batch` of the whole run.
StepSettings SettingsAt(const TrainOptions& options, int batches_per_epoch, int64_t batch);

// How much of the old average survives optimiser step number `step`, counted from 1.
double EmaDecay(const TrainOptions& options, int64_t step);

}  // namespace pomona
