#pragma once

#include <string_view>

#include "image/image.h"
#include "pomona/box.h"

namespace pomona {

inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

// From 1 to 8. `exif` starts with kExifHeader. As in photo viewers, a tag that is missing or
// meaningless counts as 1, which changes nothing.
int OrientationTag(std::string_view exif);

// Tags 5 to 8 are tags 1 to 4 after a transposition.
inline bool SwapsSides(int tag) { return tag >= 5; }
inline cv::Size UprightSize(cv::Size stored, int tag) {
  return SwapsSides(tag) ? cv::Size(stored.height, stored.width) : stored;
}

Image TurnUpright(const Image& stored, int tag);
// For a box in fractions of the picture's sides.
Box TurnUpright(const Box& stored, int tag);

}  // namespace pomona
