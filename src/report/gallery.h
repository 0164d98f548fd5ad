#pragma once

#include <span>

#include "evaluate/assessment.h"
#include "report/page.h"

namespace pomona {

// The photos with the most misses and false detections, with a confidence slider for each detector.
// Where there are several, the first few photos are also saved with the detectors side by side.
void AddGallery(std::span<const Assessment> assessments, const TestSet& set, Page& page);

}  // namespace pomona
