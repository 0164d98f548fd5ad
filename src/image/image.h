#pragma once

#include <opencv2/core/mat.hpp>

namespace pomona {

// Every picture inside Pomona is upright 8-bit RGB (not OpenCV's usual BGR).
using Image = cv::Mat3b;

}  // namespace pomona
