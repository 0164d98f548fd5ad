#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/files.h"
#include "train/history.h"
#include "train/options.h"

namespace pomona {

struct TrainProgress {
  int epoch = 0;    // from 1
  double done = 0;  // share of the whole run
  Losses losses;    // the mean over this epoch so far
  fs::path folder;
};

// Training prints nothing itself. A callback may throw to end the run; the last checkpoint stands.
struct TrainObserver {
  std::function<void(const std::string&)> on_note = [](const std::string&) {};
  std::function<void(const std::string&)> on_warning = [](const std::string&) {};
  std::function<void(const TrainProgress&)> on_batch = [](const TrainProgress&) {};
  // Called once the epoch's checkpoint is safe.
  std::function<void(const EpochRecord&)> on_epoch = [](const EpochRecord&) {};
};

struct TrainSummary {
  int rank = 0;  // only rank 0 has a folder, or reports to its observer
  int ranks = 1;
  fs::path folder;
  TrainOptions options;  // as they were settled
  std::vector<EpochRecord> history;
  bool stopped_early = false;
  int unreadable_photos = 0;     // each was reported as a warning, and left out
  std::string weights_checksum;  // the same on every rank
};

inline constexpr const char* kBestModelName = "best.safetensors";
inline constexpr const char* kInt8ModelName = "best-int8.safetensors";
inline constexpr const char* kCheckpointName = "last.safetensors";

// Both load the training module, and with it LibTorch, on first use. Processes that torchrun
// started train together.

// `folder` must be new or empty. An empty path means the next numbered folder under runs/train.
TrainSummary Train(const TrainOptions& options, const fs::path& folder,
                   const TrainObserver& observer = {});
// Ends with the same files as a run that was never stopped, if the thread count is the same.
// `changes` may hold what depends on the machine: data, device, threads and cache-mb.
TrainSummary Resume(const fs::path& folder, const Settings& changes,
                    const TrainObserver& observer = {});

// Whether `folder` holds a run that has no epochs left.
bool IsFinished(const fs::path& folder);

}  // namespace pomona
