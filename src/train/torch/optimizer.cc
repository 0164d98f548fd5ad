#include "train/torch/optimizer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "core/error.h"

namespace pomona {

Optimizer::Optimizer(const Checkpoint& state)
    : options_(state.options),
      trained_(ParametersOf(state.model.graph)),
      weights_(ToTorch(state.weights)),
      velocity_(ToTorch(state.velocity)),
      average_(ToTorch(state.model.weights)),
      steps_(state.steps) {
  std::erase_if(trained_,
                [](const Parameter& parameter) { return parameter.role == Role::kStatistic; });
  for (const Parameter& parameter : trained_) {
    const at::Tensor& weight = weights_.at(parameter.name);
    velocity_.try_emplace(parameter.name, at::zeros_like(weight));
    weight.set_requires_grad(true);
  }
}

void Optimizer::Step(const StepSettings& settings) {
  const at::NoGradGuard no_gradients;
  double squared_norm = 0;
  for (const Parameter& parameter : trained_) {
    squared_norm += weights_.at(parameter.name).grad().square().sum().item().toDouble();
  }
  if (!std::isfinite(squared_norm)) {
    throw Error(
        "training diverged: the gradients are not finite. The saved models are intact. Try a lower "
        "--lr");
  }
  const double norm = std::sqrt(squared_norm);
  const double shrink = options_.clip > 0 && norm > options_.clip ? options_.clip / norm : 1;

  for (const Parameter& parameter : trained_) {
    const at::Tensor& weight = weights_.at(parameter.name);
    const at::Tensor& velocity = velocity_.at(parameter.name);
    const at::Tensor gradient = std::exchange(weight.mutable_grad(), {}).mul_(shrink);
    if (parameter.role == Role::kWeight) gradient.add_(weight, settings.weight_decay);
    velocity.mul_(settings.momentum).add_(gradient);
    weight.sub_(gradient.add_(velocity, settings.momentum),
                parameter.role == Role::kBias ? settings.bias_rate : settings.rate);
  }
  const double decay = EmaDecay(options_, ++steps_);
  for (const auto& [name, average] : average_) average.lerp_(weights_.at(name), 1 - decay);
}

void Optimizer::StoreIn(Checkpoint& state) const {
  state.weights = FromTorch(weights_);
  state.velocity = FromTorch(velocity_);
  state.model.weights = FromTorch(average_);
  state.steps = steps_;
}

}  // namespace pomona
