#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "image/image.h"

namespace pomona {

// Each returns the upright picture or throws. Use DecodeImage, which chooses among them.
Image DecodeJpeg(std::string_view bytes);
Image DecodePng(std::string_view bytes);
Image DecodeHeif(std::string_view bytes);

std::string EncodeJpeg(const Image& image);

// Called with a header's figures, before any memory is set aside for them.
inline void CheckPixelCount(int64_t width, int64_t height) {
  constexpr int64_t kMaxMegapixels = 250;
  if (width * height > kMaxMegapixels * 1'000'000) {
    throw Error("{}x{} is above the limit of {} megapixels", width, height, kMaxMegapixels);
  }
}

}  // namespace pomona
