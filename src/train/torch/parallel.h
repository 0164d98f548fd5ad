#pragma once

#include <cstdint>
#include <functional>

namespace pomona {

// Runs task(0) to task(count - 1) on LibTorch's own threads. A second pool would fight them for the
// cores, as both spin between jobs.
void TorchParallelFor(int64_t count, const std::function<void(int64_t index)>& task);

}  // namespace pomona
