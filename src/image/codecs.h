#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "image/image_file.h"

namespace pomona {

// Each does as DecodePhoto says, which chooses among them.
Photo DecodeJpeg(std::string_view bytes, int long_side);
Photo DecodePng(std::string_view bytes, int long_side);
Photo DecodeHeif(std::string_view bytes, int long_side);

// For depth. It refuses any other kind of PNG.
cv::Mat1w DecodeGrey16Png(std::string_view bytes);

std::string EncodeJpeg(const Image& image);

// Called with a header's figures, before any memory is set aside for them.
inline void CheckPixelCount(int64_t width, int64_t height) {
  constexpr int64_t kMaxMegapixels = 250;
  if (width * height > kMaxMegapixels * 1'000'000) {
    throw Error("{}x{} is above the limit of {} megapixels", width, height, kMaxMegapixels);
  }
}

}  // namespace pomona
