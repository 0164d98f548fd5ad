#pragma once

#include <optional>
#include <string>

#include "train/options.h"

namespace pomona {

struct TrainArguments {
  Settings settings;  // only those that were given
  std::string out;
  std::optional<std::string> resume;
  bool json = false;
};

int RunTrain(const TrainArguments& arguments);

}  // namespace pomona
