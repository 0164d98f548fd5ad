#pragma once

#include "cli/console.h"
#include "quantize/checked.h"

namespace pomona {

// Shared with `train`.
std::string Describe(const QuantizeSummary& summary);
Json ToJson(const QuantizeSummary& summary, const fs::path& file);

}  // namespace pomona
