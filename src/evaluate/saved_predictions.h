#pragma once

#include <string>
#include <vector>

#include "evaluate/test_set.h"

namespace pomona {

// Reads what another detector saved: JSON lines as `detect` writes them, COCO's results, or a
// folder of YOLO rows with scores. NAME.about.json beside it may give its name, threshold, size and
// speed. `set` has been measured.
Predictions ReadPredictions(const fs::path& path, const TestSet& set,
                            std::vector<std::string>& warnings);

}  // namespace pomona
