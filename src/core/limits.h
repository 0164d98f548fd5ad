#pragma once

#include <cstdint>

#include "core/error.h"

// Limits that several formats share. docs/reliability.md lists them all.
namespace pomona {

// Called with a header's figures, before any memory is set aside for them.
inline void CheckPixelCount(int64_t width, int64_t height) {
  constexpr int64_t kMaxMegapixels = 250;
  if (width * height > kMaxMegapixels * 1'000'000) {
    throw Error("{}x{} is above the limit of {} megapixels", width, height, kMaxMegapixels);
  }
}

inline void CheckBoxCount(size_t boxes_in_photo) {
  constexpr size_t kMaxBoxes = 100'000;
  if (boxes_in_photo > kMaxBoxes)
    throw Error("more than the limit of {} boxes for one photo", kMaxBoxes);
}

}  // namespace pomona
