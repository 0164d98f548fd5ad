#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "core/files.h"
#include "image/image.h"

namespace pomona {

inline constexpr int kHeaderOnly = 0;
inline constexpr int kFullSize = std::numeric_limits<int>::max();

// The one decoding path for training, evaluation and detection. It reads JPEG, PNG and HEIF, told
// apart by content, and turns the picture upright. Where it saves time, the pixels are reduced, but
// not to less than `long_side`.
Photo DecodePhoto(std::string_view bytes, int long_side);
Photo ReadPhoto(const fs::path& path, int long_side);

inline Image DecodeImage(std::string_view bytes) { return DecodePhoto(bytes, kFullSize).pixels; }
inline Image ReadImage(const fs::path& path) { return ReadPhoto(path, kFullSize).pixels; }

void WriteJpeg(const fs::path& path, const Image& image);

// Every picture in and below `folder`, sorted. Hidden files and Pomona's own results are left out.
// Formats that DecodeImage refuses are listed too, so that they are reported and not lost.
std::vector<fs::path> FindImages(const fs::path& folder);

}  // namespace pomona
