#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/kernels.h"
#include "model/graph.h"

namespace pomona {

// One pass over memory: a node, and the nodes after it that are computed along the way.
struct Step {
  int node = 0;
  std::vector<int> inputs;  // the node's, and then a convolution's residual
  int output = 0;           // the last node that the step covers
  Activation activation = Activation::kNone;
};

std::optional<Activation> ActivationOf(Op op);

// Fuses activations into convolutions and scales, and residual additions into convolutions.
// The values of `outputs` stay reachable.
std::vector<Step> FuseSteps(const Graph& graph, std::span<const int> outputs);

}  // namespace pomona
