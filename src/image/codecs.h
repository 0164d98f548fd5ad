#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/limits.h"
#include "image/image_file.h"

namespace pomona {

// Each does as DecodePhoto says, which chooses among them.
Photo DecodeJpeg(std::string_view bytes, int long_side);
Photo DecodePng(std::string_view bytes, int long_side);
Photo DecodeHeif(std::string_view bytes, int long_side);

// For depth. It refuses any other kind of PNG.
cv::Mat1w DecodeGrey16Png(std::string_view bytes);

std::string EncodeJpeg(const Image& image);

}  // namespace pomona
