#pragma once

#include <span>
#include <vector>

#include "engine/steps.h"

namespace pomona {

// Where every feature map lies in one arena, in words.
struct MemoryPlan {
  struct Place {
    ptrdiff_t offset = 0;
    ptrdiff_t pitch = 0;
  };

  std::vector<Place> places;  // by node; unset for nodes fused away
  ptrdiff_t size = 0;
};

// Maps that are never needed together share memory, and the parts of a concatenation are computed
// in their places in it. `outputs` live to the end.
MemoryPlan PlanMemory(const Graph& graph, std::span<const Step> steps,
                      std::span<const Shape> shapes, std::span<const int> outputs, int lanes);

}  // namespace pomona
