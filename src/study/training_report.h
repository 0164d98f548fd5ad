#pragma once

#include "train/train.h"

namespace pomona {

// Writes report.html into the run's folder: its curves, and its best model's evaluation on val.
fs::path WriteTrainingReport(const TrainSummary& summary);

}  // namespace pomona
