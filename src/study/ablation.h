#pragma once

#include <functional>
#include <string>
#include <vector>

#include "train/train.h"

namespace pomona {

// One row of a paper's ablation table.
struct Variant {
  std::string name;  // also its folder's
  std::string architecture;
  std::string box_loss;
};

// `study` is cfruit or persimmon, and `size` n, s or m. The baseline comes first.
std::vector<Variant> VariantsOf(const std::string& study, char size);

struct AblationOptions {
  std::string study;
  int seeds = 3;
  // For every run. `arch` gives only the size, and `seed` is the first of the seeds.
  Settings training;
};

struct TrainedVariant {
  Variant variant;
  std::vector<fs::path> models;  // one for each seed
};

struct Ablation {
  fs::path folder;
  std::vector<TrainedVariant> variants;
  int unreadable_photos = 0;
};

using RunAnnouncer = std::function<void(const Variant&, int seed, int run, int run_count)>;

// Trains every variant with every seed. If `folder` holds the same study, it does only what is
// left of it, which may be further seeds. An empty path means a new folder under runs/ablate.
Ablation RunAblation(const AblationOptions& options, const fs::path& folder,
                     const RunAnnouncer& on_run, const TrainObserver& observer);

// The options that the study in `folder` was last run with.
AblationOptions ReadAblationOptions(const fs::path& folder);

}  // namespace pomona
