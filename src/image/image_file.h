#pragma once

#include <string_view>
#include <vector>

#include "core/files.h"
#include "image/image.h"

namespace pomona {

// The one decoding path for training, evaluation and detection. It reads JPEG, PNG and HEIF, told
// apart by content, and turns the picture upright.
Image DecodeImage(std::string_view bytes);
Image ReadImage(const fs::path& path);

void WriteJpeg(const fs::path& path, const Image& image);

// Every picture in and below `folder`, sorted. Hidden files and Pomona's own results are left out.
// Formats that DecodeImage refuses are listed too, so that they are reported and not lost.
std::vector<fs::path> FindImages(const fs::path& folder);

}  // namespace pomona
