#include "engine/steps.h"

namespace pomona {

std::optional<Activation> ActivationOf(Op op) {
  if (op == Op::kSilu) return Activation::kSilu;
  if (op == Op::kRelu) return Activation::kRelu;
  if (op == Op::kSigmoid) return Activation::kSigmoid;
  if (op == Op::kGelu) return Activation::kGelu;
  return std::nullopt;
}

std::vector<Step> FuseSteps(const Graph& graph, std::span<const int> outputs) {
  std::vector<int> readers = graph.ReaderCounts();
  for (const int output : outputs) ++readers[output];

  std::vector<Step> steps;
  // Whether `node` is the only reader of the latest step, which has no residual yet.
  const auto follows_latest = [&](const Node& node) {
    return !steps.empty() && steps.back().inputs.size() == 1 && readers[steps.back().output] == 1 &&
           (node.inputs.front() == steps.back().output ||
            node.inputs.back() == steps.back().output);
  };
  for (int index = 1; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    const Op host = follows_latest(node) ? graph.nodes[steps.back().node].op : Op::kInput;
    const std::optional<Activation> activation = ActivationOf(node.op);
    if (activation && (host == Op::kConv || host == Op::kScale) &&
        steps.back().activation == Activation::kNone) {
      steps.back().activation = *activation;
    } else if (node.op == Op::kAdd && host == Op::kConv) {
      steps.back().inputs.push_back(node.inputs[node.inputs[0] == steps.back().output ? 1 : 0]);
    } else {
      steps.push_back({index, node.inputs, index, activation.value_or(Activation::kNone)});
    }
    steps.back().output = index;
  }
  return steps;
}

}  // namespace pomona
