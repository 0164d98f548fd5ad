#pragma once

#include <vector>

#include "train/checkpoint.h"
#include "train/schedule.h"
#include "train/torch/tensors.h"

namespace pomona {

// Nesterov SGD, with a moving average of the weights.
class Optimizer {
 public:
  explicit Optimizer(const Checkpoint& state);

  // Gradients gather in these until the next step.
  const TorchWeights& Current() const { return weights_; }

  // Throws, with the weights unchanged, if the gradients are not finite.
  void Step(const StepSettings& settings);

  void StoreIn(Checkpoint& state) const;

 private:
  TrainOptions options_;
  std::vector<Parameter> trained_;
  TorchWeights weights_;
  TorchWeights velocity_;
  TorchWeights average_;
  int64_t steps_;
};

}  // namespace pomona
