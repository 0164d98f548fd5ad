#include "train/torch/optimizer.h"

#include <ATen/Parallel.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "core/arithmetic.h"
#include "core/error.h"
#include "train/torch/muon.h"
#include "train/torch/parallel.h"

namespace pomona {
namespace {

std::vector<Parameter> ByRole(std::vector<Parameter> parameters) {
  std::ranges::stable_sort(parameters, {}, &Parameter::role);
  return parameters;
}

// Rounded up, since GPU libraries expect each tensor to be aligned as an allocation is.
int64_t RoomFor(const Parameter& parameter) {
  return RoundUp<int64_t>(ElementCount(parameter.shape), 64);
}

// Where the parameters of `role` start, or for one past the last role, where all end.
int64_t StartOf(const std::vector<Parameter>& parameters, int role) {
  int64_t start = 0;
  for (const Parameter& parameter : parameters) {
    if (static_cast<int>(parameter.role) < role) start += RoomFor(parameter);
  }
  return start;
}

// Of convolutions that a batch norm reads.
std::vector<std::string> NormalizedWeights(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::kBatchNorm) continue;
    const Node& conv = graph.nodes[node.inputs[0]];
    if (conv.op == Op::kConv || conv.op == Op::kFocusConv) names.push_back(conv.name + ".weight");
  }
  return names;
}

}  // namespace

Optimizer::Optimizer(const Checkpoint& state, const Device& device)
    : options_(state.options),
      parameters_(ByRole(ParametersOf(state.model.graph))),
      turned_(NormalizedWeights(state.model.graph)),
      weights_(Flatten(state.weights, /*with_statistics=*/true, device.where)),
      gradients_(Flatten({}, /*with_statistics=*/false, device.where)),
      velocity_(Flatten(state.velocity, /*with_statistics=*/false, device.where)),
      average_(Flatten(state.model.weights, /*with_statistics=*/true, device.where)),
      turn_weights_(device.where, device.MakeRecorder(),
                    std::bind_front(&Optimizer::TurnWeights, this)),
      steps_(state.steps) {
  for (const auto& [name, gradient] : gradients_.views) {
    weights_.views.at(name).set_requires_grad(true).mutable_grad() = gradient;
  }
}

// What `values` lacks is zero.
Optimizer::Flat Optimizer::Flatten(const Weights& values, bool with_statistics,
                                   c10::Device device) const {
  const int end_role = static_cast<int>(Role::kStatistic) + (with_statistics ? 1 : 0);
  Flat flat{at::zeros({StartOf(parameters_, end_role)}, device), {}};
  int64_t offset = 0;
  for (const Parameter& parameter : parameters_) {
    if (static_cast<int>(parameter.role) == end_role) break;
    const at::Tensor layout = at::empty(parameter.shape, at::kFloat, LayoutFor(parameter.shape));
    // To autograd this is a tensor of its own, and not a view that changes with its neighbours.
    const at::Tensor view =
        flat.all.as_strided(layout.sizes(), layout.strides(), offset).variable_data();
    if (values.contains(parameter.name)) view.copy_(ViewOf(values.at(parameter.name)));
    flat.views[parameter.name] = view;
    offset += RoomFor(parameter);
  }
  return flat;
}

at::Tensor Optimizer::Part(const Flat& flat, Role role) const {
  return flat.all.slice(0, StartOf(parameters_, static_cast<int>(role)),
                        StartOf(parameters_, static_cast<int>(role) + 1));
}

void Optimizer::Step(const StepSettings& settings, Team& team) {
  const at::Tensor statistics = Part(weights_, Role::kStatistic);
  team.Sum(gradients_.all);
  team.Sum(statistics);
  statistics.div_(team.Place().count);
  const double norm = gradients_.all.norm().item().toDouble();
  if (!std::isfinite(norm + statistics.sum().item().toDouble())) {
    throw Error(
        "training diverged: the gradients are not finite. The saved models are intact. Try a lower "
        "--lr");
  }
  if (options_.clip > 0 && norm > options_.clip) gradients_.all.mul_(options_.clip / norm);

  UsesMuon(options_) ? StepByMuon(settings) : StepBySgd(settings);
  gradients_.all.zero_();
  average_.all.lerp_(weights_.all, 1 - EmaDecay(options_, ++steps_));
}

void Optimizer::StepBySgd(const StepSettings& settings) {
  for (const Role role : {Role::kWeight, Role::kNormScale, Role::kBias}) {
    at::_fused_sgd_({Part(weights_, role)}, {Part(gradients_, role)}, {Part(velocity_, role)},
                    role == Role::kWeight ? settings.weight_decay : 0, settings.momentum,
                    role == Role::kBias ? settings.bias_rate : settings.rate, /*dampening=*/0,
                    /*nesterov=*/true, /*maximize=*/false, /*is_first_step=*/false);
  }
}

// What is not orthogonalised moves by the sign of its momentum, which needs no further state.
void Optimizer::StepByMuon(const StepSettings& settings) {
  // Times the rate, so that one default suits both optimisers.
  constexpr double kTurn = 3;
  constexpr double kSignStep = 0.3;
  velocity_.all.mul_(settings.momentum).add_(gradients_.all);
  gradients_.all.add_(velocity_.all, settings.momentum);  // Nesterov's direction
  turn_weights_.Run({at::scalar_tensor(kTurn * settings.rate, at::kFloat)});
  weights_.all.slice(0, 0, gradients_.all.size(0))
      .sub_(gradients_.all.sign_(), kSignStep * settings.rate);
}

Replayer::Tensors Optimizer::TurnWeights(const Replayer::Tensors& rate) const {
  // The matrices are too small to share out one by one.
  const int64_t workers = weights_.all.is_cpu() ? at::get_num_threads() : 1;
  TorchParallelFor(workers, [&](int64_t worker) {
    for (int64_t index = worker; index < std::ssize(turned_); index += workers) {
      const at::Tensor& direction = gradients_.views.at(turned_[index]);
      TurnWeight(weights_.views.at(turned_[index]), direction, rate[0]);
      direction.zero_();
    }
  });
  return {};
}

// In one transfer, where each tensor's own would wait for a GPU.
Weights Optimizer::Fetch(const Flat& flat) {
  const at::Tensor all = flat.all.cpu();
  Weights values;
  for (const auto& [name, view] : flat.views)
    values[name] = FromTorch(all.as_strided(view.sizes(), view.strides(), view.storage_offset()));
  return values;
}

void Optimizer::StoreIn(Checkpoint& state) const {
  state.weights = Fetch(weights_);
  state.velocity = Fetch(velocity_);
  state.model.weights = Fetch(average_);
  state.steps = steps_;
}

}  // namespace pomona
