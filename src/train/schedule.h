#pragma once

#include <cstdint>

#include "train/options.h"

namespace pomona {

// Where a run stands, before a batch.
struct Position {
  int64_t batch = 0;  // counted over the whole run
  int batches_per_epoch = 1;
  double done = 0;  // share of the run's batches, or of its time budget
};

struct StepSettings {
  double rate = 0;
  double bias_rate = 0;
  double momentum = 0;
  double weight_decay = 0;
  int batches_to_sum = 1;
};

// `pictures` is the batch's size over all ranks.
StepSettings SettingsAt(const TrainOptions& options, int pictures, const Position& position);

// How much of the old average survives optimiser step number `step`, counted from 1.
double EmaDecay(const TrainOptions& options, int64_t step);

// Advances `done` for `spent` seconds of work, after which `left` seconds remain for more.
// Measuring afresh at each batch absorbs the start-up, the validations and any change of pace.
double AdvanceByTime(double done, double spent, double left);

}  // namespace pomona
