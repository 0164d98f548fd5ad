#pragma once

#include <opencv2/core/mat.hpp>

#include "core/files.h"

namespace pomona {

// A 16-bit grey PNG, or a NumPy .npy of uint16, float32 or float64, told apart by content. The
// result is CV_16UC1 or CV_32FC1.
cv::Mat ReadDepth(const fs::path& file);

}  // namespace pomona
