#pragma once

#include "testing/models.h"
#include "train/torch/executor.h"

namespace pomona {

// A ScrambledModel whose batch-norm statistics come from `input`, as in training. They are then far
// from 0 and 1, and every layer carries a lively signal. That is kept to the gentle part of SiLU,
// since a deep random network is otherwise chaotic, and magnifies rounding a thousandfold.
inline Model LivelyModel(std::string_view architecture, const at::Tensor& input) {
  constexpr float kExtraVariance =
      0.05F;  // limits the gain after a map that attention has evened out
  Model model = ScrambledModel(architecture);
  Graph forgetful = model.graph;
  for (Node& node : forgetful.nodes) {
    node.momentum = 1;
    if (node.op == Op::kBatchNorm) node.epsilon += kExtraVariance;
  }
  const TorchWeights weights = ToTorch(model.weights);
  for (const auto& [name, tensor] : weights) {
    if (name.ends_with(".bn.weight")) tensor.mul_(0.5);
    if (name.ends_with(".bn.bias")) tensor.add_(0.5);
    if (name.contains(".cbam.")) tensor.mul_(0.4);  // so that gates do not saturate
  }
  RunGraph(forgetful, weights, input, {}, Mode::kPlainTraining);
  for (const auto& [name, tensor] : weights) {
    if (name.ends_with(".running_var")) tensor.add_(kExtraVariance);
  }
  model.weights = FromTorch(weights);
  return model;
}

}  // namespace pomona
