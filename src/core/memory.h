#pragma once

#include <cstdint>

namespace pomona {

// The bytes that this process could still take, within its container's limit if it has one.
uint64_t AvailableMemory();

}  // namespace pomona
