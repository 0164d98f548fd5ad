#pragma once

#include <string_view>

#include "image/image.h"

namespace pomona {

inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

// Applies the orientation tag in `exif`, which starts with kExifHeader. Like photo viewers, it
// leaves the picture as it is where the tag is missing or meaningless.
Image TurnUpright(const Image& stored, std::string_view exif);

}  // namespace pomona
