#pragma once

#include <functional>

#include "detect/pipeline.h"

namespace pomona {

// The part of one photo's work that must happen in order, such as printing its result.
using Report = std::function<void()>;
using PhotoJob = std::function<Report(int index, Runner& runner)>;

// Runs job(0) to job(count - 1), several at once, and their reports one at a time and in order.
// Giving each core a photo of its own keeps them all busy while files are read and decoded.
// The first exception ends the batch.
void RunBatch(const Pipeline& pipeline, int count, int threads, const PhotoJob& job);

}  // namespace pomona
