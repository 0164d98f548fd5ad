#include "model/fold.h"

#include <cmath>

#include "model/focus.h"

namespace pomona {
namespace {

// y = factor * x + shift, for each channel.
struct Affine {
  std::vector<float> factor;
  std::vector<float> shift;
};

Affine AffineOf(const Node& node, const Weights& weights) {
  const auto values = [&](const char* suffix) -> const std::vector<float>& {
    return weights.at(node.name + suffix).values;
  };
  if (node.op == Op::kScale) {
    return {values(".weight"), node.bias ? values(".bias") : std::vector<float>(node.channels)};
  }
  Affine affine{values(".weight"), values(".bias")};
  const std::vector<float>& mean = values(".running_mean");
  const std::vector<float>& variance = values(".running_var");
  for (int channel = 0; channel < node.channels; ++channel) {
    affine.factor[channel] /= std::sqrt(variance[channel] + node.epsilon);
    affine.shift[channel] -= affine.factor[channel] * mean[channel];
  }
  return affine;
}

void Absorb(const Affine& affine, const Node& node, Weights& weights) {
  std::vector<float>& weight = weights.at(node.name + ".weight").values;
  std::vector<float>& bias = weights.at(node.name + ".bias").values;
  const size_t row_length = weight.size() / bias.size();
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    for (size_t index = 0; index < row_length; ++index) {
      weight[channel * row_length + index] *= affine.factor[channel];
    }
    bias[channel] = bias[channel] * affine.factor[channel] + affine.shift[channel];
  }
}

bool HasWeightAndBias(const Node& node) { return node.op == Op::kConv || node.op == Op::kScale; }

// Copies `old`, whose inputs are `inputs` in the new graph. A batch norm or scale comes out as the
// identity, ready to absorb its own affine map.
void CopyNode(const Model& model, const Node& old, std::vector<int> inputs, Model& folded) {
  Node node = old;
  node.inputs = std::move(inputs);
  if (!old.name.empty()) node.name += "#" + std::to_string(folded.graph.nodes.size());
  if (old.op == Op::kBatchNorm || old.op == Op::kScale) {
    node.op = Op::kScale;
    folded.weights[node.name + ".weight"] = Tensor::Filled({node.channels}, 1);
  } else {
    for (const Parameter& parameter : ParametersOf(model.graph, old)) {
      folded.weights[node.name + parameter.name.substr(old.name.size())] =
          model.weights.at(parameter.name);
    }
  }
  if (old.op == Op::kFocusConv) {
    node.op = Op::kConv;
    node.kernel *= 2;
    node.stride = 2;
    node.padding *= 2;
    Tensor& weight = folded.weights.at(node.name + ".weight");
    weight = ConvWeightFromFocus(weight);
  }
  if (HasWeightAndBias(node)) {
    node.bias = true;
    folded.weights.try_emplace(node.name + ".bias", Tensor::Filled({node.channels}, 0));
  }
  folded.graph.nodes.push_back(std::move(node));
}

}  // namespace

Model FoldForInference(const Model& model) {
  Model folded = model;
  folded.graph.nodes.clear();
  folded.weights.clear();
  std::vector<int> readers = model.graph.ReaderCounts();
  for (const int output : model.graph.LayerOutputs()) ++readers[output];
  for (const int output : model.graph.HeadOutputs()) ++readers[output];

  std::vector<int> new_index;
  std::vector<Node>& nodes = folded.graph.nodes;
  for (const Node& old : model.graph.nodes) {
    std::vector<int> inputs = old.inputs;
    for (int& input : inputs) input = new_index[input];
    const bool is_affine = old.op == Op::kBatchNorm || old.op == Op::kScale;
    if (is_affine && readers[old.inputs[0]] == 1 && HasWeightAndBias(nodes[inputs[0]])) {
      new_index.push_back(inputs[0]);
    } else {
      new_index.push_back(static_cast<int>(nodes.size()));
      CopyNode(model, old, std::move(inputs), folded);
    }
    if (is_affine) Absorb(AffineOf(old, model.weights), nodes[new_index.back()], folded.weights);
  }
  for (Layer& layer : folded.graph.layers) layer.output = new_index[layer.output];
  for (HeadLevel& level : folded.graph.head) level.output = new_index[level.output];
  return folded;
}

}  // namespace pomona
