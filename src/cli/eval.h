#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "evaluate/assessment.h"

namespace pomona {

struct EvalArguments {
  std::vector<std::string> models;
  std::vector<std::string> predictions;
  std::vector<std::string> names;
  DetectOptions detect;
  DeviceChoice device;
  std::string data;
  std::string split;
  std::string tags;
  AssessOptions assess;
  std::string out;
  bool brief = false;
  bool json = false;
};

int RunEval(const EvalArguments& arguments);

}  // namespace pomona
