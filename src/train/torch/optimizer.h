#pragma once

#include "train/checkpoint.h"
#include "train/schedule.h"
#include "train/torch/replayer.h"
#include "train/torch/team.h"
#include "train/torch/tensors.h"

namespace pomona {

// Nesterov SGD or Muon, with a moving average of the weights. All tensors of a kind are views of
// one flat one, so a step is a handful of operations, and ranks exchange their gradients in one
// message.
class Optimizer {
 public:
  Optimizer(const Checkpoint& state, const Device& device);

  // Gradients gather in these until the next step. Neither ever moves in memory.
  const TorchWeights& Current() const { return weights_.views; }

  // Sums the ranks' gradients and averages their batch-norm statistics, so that all take the same
  // step. Throws, with the weights unchanged, if the gradients are not finite.
  void Step(const StepSettings& settings, Team& team);

  void StoreIn(Checkpoint& state) const;

 private:
  struct Flat {
    at::Tensor all;  // ordered by role
    TorchWeights views;
  };

  Flat Flatten(const Weights& values, bool with_statistics, c10::Device device) const;
  at::Tensor Part(const Flat& flat, Role role) const;
  void StepBySgd(const StepSettings& settings);
  void StepByMuon(const StepSettings& settings);
  Replayer::Tensors TurnWeights(const Replayer::Tensors& rate) const;
  static Weights Fetch(const Flat& flat);

  TrainOptions options_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> turned_;  // the weights that Muon orthogonalises
  Flat weights_;
  Flat gradients_;
  Flat velocity_;
  Flat average_;
  Replayer turn_weights_;
  int64_t steps_;
};

}  // namespace pomona
