#include "engine/steps.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace pomona {
namespace {

// Makes `node`, which alone reads the step's output, a part of the step if it can be.
bool Absorb(const Graph& graph, const Node& node, Step& step) {
  const Op host = graph.nodes[step.node].op;
  if (graph.nodes[step.output].bytes) return false;
  if (node.op == Op::kQuantize) return host == Op::kByteConv;
  if (step.inputs.size() != 1) return false;  // it has a residual already
  const bool is_conv = host == Op::kConv || host == Op::kByteConv;
  if (const std::optional<Activation> activation = ActivationOf(node.op)) {
    if (!(is_conv || host == Op::kScale) || step.activation != Activation::kNone) return false;
    step.activation = *activation;
    return true;
  }
  if (node.op != Op::kAdd || !is_conv) return false;
  int residual = node.inputs[node.inputs[0] == step.output ? 1 : 0];
  if (host == Op::kByteConv && graph.nodes[residual].op == Op::kDequantize) {
    step.residual_range = residual;
    residual = graph.nodes[residual].inputs[0];
  }
  step.inputs.push_back(residual);
  return true;
}

std::vector<Step> WithoutUnread(std::vector<Step> steps, std::span<const int> outputs) {
  std::set<int> needed(outputs.begin(), outputs.end());
  for (const Step& step : std::views::reverse(steps)) {
    if (needed.contains(step.output)) needed.insert(step.inputs.begin(), step.inputs.end());
  }
  std::erase_if(steps, [&](const Step& step) { return !needed.contains(step.output); });
  return steps;
}

}  // namespace

std::optional<Activation> ActivationOf(Op op) {
  if (op == Op::kSilu) return Activation::kSilu;
  if (op == Op::kRelu) return Activation::kRelu;
  if (op == Op::kSigmoid) return Activation::kSigmoid;
  if (op == Op::kGelu) return Activation::kGelu;
  return std::nullopt;
}

std::vector<Step> FuseSteps(const Graph& graph, std::span<const int> outputs) {
  const std::vector<int> readers = graph.ReaderCounts(outputs);
  std::vector<Step> steps;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    const bool is_only_reader = !steps.empty() && readers[steps.back().output] == 1 &&
                                std::ranges::contains(node.inputs, steps.back().output);
    if (!is_only_reader || !Absorb(graph, node, steps.back())) {
      steps.push_back({index, node.op == Op::kPixelBlocks ? std::vector<int>() : node.inputs, index,
                       ActivationOf(node.op).value_or(Activation::kNone)});
    }
    steps.back().output = index;
  }
  return WithoutUnread(std::move(steps), outputs);
}

}  // namespace pomona
