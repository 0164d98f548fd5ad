#include "model/graph.h"

#include <algorithm>
#include <set>

namespace pomona {

std::vector<int> Graph::HeadOutputs() const {
  std::vector<int> outputs;
  outputs.reserve(head.size());
  for (const HeadLevel& level : head) outputs.push_back(level.output);
  return outputs;
}

std::vector<int> Graph::LayerOutputs() const {
  std::vector<int> outputs;
  outputs.reserve(layers.size());
  for (const Layer& layer : layers) outputs.push_back(layer.output);
  return outputs;
}

std::vector<int> Graph::NamedOutputs() const {
  std::vector<int> outputs = LayerOutputs();
  for (const HeadLevel& level : head) outputs.push_back(level.output);
  return outputs;
}

std::vector<int> Graph::ReaderCounts(std::span<const int> outputs) const {
  std::vector<int> counts(nodes.size());
  for (const Node& node : nodes) {
    for (const int input : node.inputs) ++counts[input];
  }
  for (const int output : outputs) ++counts[output];
  return counts;
}

bool Graph::IsQuantized() const { return std::ranges::any_of(nodes, &Node::bytes); }

std::vector<Parameter> ParametersOf(const Graph& graph, const Node& node) {
  if (node.op == Op::kInput) return {};
  const int64_t in = graph.nodes[node.inputs[0]].channels;
  const int64_t out = node.channels;
  std::vector<Parameter> parameters;
  const auto add = [&](const char* suffix, const Dimensions& shape, Role role) {
    parameters.push_back({node.name + suffix, shape, role});
  };
  switch (node.op) {
    case Op::kConv:
    case Op::kFocusConv:
      add(".weight", {out, node.op == Op::kConv ? in : 4 * in, node.kernel, node.kernel},
          Role::kWeight);
      if (node.bias) add(".bias", {out}, Role::kBias);
      break;
    case Op::kBatchNorm:
      add(".weight", {out}, Role::kNormScale);
      add(".bias", {out}, Role::kBias);
      add(".running_mean", {out}, Role::kStatistic);
      add(".running_var", {out}, Role::kStatistic);
      break;
    case Op::kScale:
      add(".weight", {out},
          graph.nodes[node.inputs[0]].op == Op::kNormalize ? Role::kNormScale : Role::kWeight);
      if (node.bias) add(".bias", {out}, Role::kBias);
      break;
    case Op::kAddPositions:
      add(".rows", {out, node.table_length}, Role::kWeight);
      add(".columns", {out, node.table_length}, Role::kWeight);
      break;
    case Op::kEncode:
      add(".codewords", {out, in}, Role::kWeight);
      add(".smoothing", {out}, Role::kWeight);
      break;
    case Op::kQuantize:
    case Op::kDequantize:
      add(".step", {out}, Role::kStatistic);
      add(".zero", {out}, Role::kStatistic);
      break;
    case Op::kByteConv:
      add(".weight", {out, in, node.kernel, node.kernel}, Role::kWhole);
      add(".scale", {out}, Role::kStatistic);
      add(".bias", {out}, Role::kBias);
      add(".padding", {in}, Role::kStatistic);
      break;
    default:
      break;
  }
  return parameters;
}

std::vector<Parameter> ParametersOf(const Graph& graph) {
  std::vector<Parameter> parameters;
  std::set<std::string> seen;
  for (const Node& node : graph.nodes) {
    for (Parameter& parameter : ParametersOf(graph, node)) {
      if (seen.insert(parameter.name).second) parameters.push_back(std::move(parameter));
    }
  }
  return parameters;
}

int64_t CountParameters(const Graph& graph) {
  int64_t count = 0;
  for (const Parameter& parameter : ParametersOf(graph)) {
    if (parameter.role != Role::kStatistic) count += ElementCount(parameter.shape);
  }
  return count;
}

}  // namespace pomona
