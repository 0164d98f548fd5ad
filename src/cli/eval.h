#pragma once

#include <string>

#include "detect/detector.h"

namespace pomona {

struct EvalArguments {
  std::string model;
  std::string data;
  std::string split = "val";
  DetectOptions options;
  int threads = 0;
  bool json = false;
};

int RunEval(const EvalArguments& arguments);

}  // namespace pomona
