#include "model/rewrite.h"

#include <utility>

namespace pomona {

int Rewriter::Add(Node node, Weights parameters) {
  const auto index = static_cast<int>(model_.graph.nodes.size());
  if (!parameters.empty())
    node.name = node.name.substr(0, node.name.find('#')) + "#" + std::to_string(index);
  for (auto& [suffix, tensor] : parameters) model_.weights[node.name + suffix] = std::move(tensor);
  model_.graph.nodes.push_back(std::move(node));
  return index;
}

int Rewriter::Copy(Node node, std::vector<int> inputs) {
  Weights parameters;
  for (const Parameter& parameter : ParametersOf(old_.graph, node))
    parameters[parameter.name.substr(node.name.size())] = old_.weights.at(parameter.name);
  node.inputs = std::move(inputs);
  return Add(std::move(node), std::move(parameters));
}

std::vector<int> Rewriter::NewInputs(const Node& old) const {
  std::vector<int> inputs = old.inputs;
  for (int& input : inputs) input = new_index_[input];
  return inputs;
}

Model Rewriter::Finish() {
  for (Layer& layer : model_.graph.layers) layer.output = new_index_[layer.output];
  for (HeadLevel& level : model_.graph.head) level.output = new_index_[level.output];
  return std::move(model_);
}

}  // namespace pomona
