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
  std::optional<int> residual_range;  // the kDequantize by which a residual of bytes is read
};

std::optional<Activation> ActivationOf(Op op);

// Fuses activations into convolutions and scales, residual additions into convolutions, and
// recodings into convolutions of bytes. The values of `outputs` stay reachable. The steps that read
// the picture, kInput and kPixelBlocks, have no inputs.
std::vector<Step> FuseSteps(const Graph& graph, std::span<const int> outputs);

}  // namespace pomona
