#pragma once

#include <span>
#include <vector>

#include "model/graph.h"
#include "train/torch/tensors.h"

namespace pomona {

// In training, batch norm uses the batch's statistics and updates the running ones.
enum class Mode : uint8_t {
  kInference,
  kTraining,       // with our fused kernels where they apply; allows one backward pass
  kPlainTraining,  // LibTorch's own operations only: the reference for the above
};

// Runs the graph on LibTorch, and returns the values of the nodes in `outputs`.
std::vector<at::Tensor> RunGraph(const Graph& graph, const TorchWeights& weights,
                                 const at::Tensor& images, std::span<const int> outputs, Mode mode);

}  // namespace pomona
