#pragma once

#include <vector>

#include "model/graph.h"
#include "train/torch/tensors.h"

namespace pomona {

// One node, in LibTorch's own operations.
at::Tensor RunNode(const Node& node, const std::vector<at::Tensor>& in, const TorchWeights& weights,
                   bool training);

}  // namespace pomona
