#pragma once

#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace pomona {

// Each fuzzer defines this. It may throw an Error; anything else is a fault.
void Fuzz(std::string_view input);

}  // namespace pomona

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    pomona::Fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const pomona::Error&) {
    return 0;
  }
  return 0;
}
