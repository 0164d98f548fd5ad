#pragma once

#include "train/module.h"

namespace pomona {

// Scores run.state.model on the validation photos, through the code that `eval` uses, and fills
// in that half of `record`. A null `backend` means the CPU engine.
void ValidateEpoch(const TrainingRun& run, std::shared_ptr<const Backend> backend,
                   EpochRecord& record);

}  // namespace pomona
