#pragma once

#include <string>

#include "cli/commands.h"

namespace pomona {

struct EvalArguments {
  DetectorChoice detector;
  std::string data;
  std::string split = "val";
  int threads = 0;
  bool json = false;
};

int RunEval(const EvalArguments& arguments);

}  // namespace pomona
