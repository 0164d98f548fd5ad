#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/playback.h"

namespace pomona {

struct DetectArguments {
  std::vector<std::string> sources;
  DetectorChoice detector;
  std::string out;
  std::vector<std::string> save;
  bool save_scores = false;
  int threads = 0;
  bool json = false;
  bool sequences = false;
  Playback playback;
};

int RunDetect(const DetectArguments& arguments);

}  // namespace pomona
