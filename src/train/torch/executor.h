#pragma once

#include <span>
#include <vector>

#include "model/graph.h"
#include "train/torch/tensors.h"

namespace pomona {

// Runs the graph on LibTorch, unfused, and returns the values of the nodes in `outputs`.
// In training, batch norm uses the batch's statistics and updates the running ones in `weights`.
std::vector<at::Tensor> RunGraph(const Graph& graph, const TorchWeights& weights,
                                 const at::Tensor& images, std::span<const int> outputs,
                                 bool training);

}  // namespace pomona
