#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"
#include "cli/console.h"
#include "train/train.h"

namespace pomona {

struct TrainArguments {
  Settings settings;  // only those that the user gave
  std::string out;
  std::optional<std::string> resume;
  bool json = false;
  bool report = true;
  bool quantize = true;
};

int RunTrain(const TrainArguments& arguments);

// Shared with `ablate`.
void AddTrainingOptions(CLI::App& command, Settings& given);
TrainObserver ConsoleObserver(ProgressBar& progress);

}  // namespace pomona
