#pragma once

#include <opencv2/core/mat.hpp>

namespace pomona {

// Every picture inside Pomona is upright 8-bit RGB (not OpenCV's usual BGR).
using Image = cv::Mat3b;

// A picture from a file, perhaps with fewer pixels than the file has.
struct Photo {
  Image pixels;
  cv::Size size;        // of the whole picture, upright
  int orientation = 1;  // the EXIF tag that was applied, from 1 to 8
};

}  // namespace pomona
