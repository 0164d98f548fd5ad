#include "model/graph_builder.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "core/random.h"

namespace pomona {
namespace {

Random StreamFor(const std::string& parameter, int seed) {
  return {seed, XXH32(parameter.data(), parameter.size(), 0)};
}

}  // namespace

GraphBuilder::GraphBuilder(int seed) : seed_(seed) {
  graph_.nodes.push_back({.op = Op::kInput, .channels = 3});
}

Value GraphBuilder::Append(Node node) {
  if (node.channels == 0) node.channels = Channels(node.inputs[0]);
  const std::vector<Parameter> parameters = ParametersOf(graph_, node);
  for (const Parameter& parameter : parameters) {
    const bool is_factor = parameter.name.ends_with(".weight") || parameter.name.ends_with("_var");
    weights_[parameter.name] = Tensor::Filled(parameter.shape, is_factor ? 1 : 0);
    if (node.op == Op::kConv || node.op == Op::kFocusConv) {
      const int64_t fan_in = ElementCount(parameters[0].shape) / node.channels;
      const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
      FillUniform(parameter.name, -bound, bound);
    }
  }
  graph_.nodes.push_back(std::move(node));
  return static_cast<Value>(graph_.nodes.size()) - 1;
}

Value GraphBuilder::Apply(Op op, const std::vector<Value>& inputs) {
  Node node{.op = op, .inputs = inputs};
  if (op == Op::kMeanOverChannels || op == Op::kMaxOverChannels) node.channels = 1;
  if (op == Op::kConcat) {
    for (const Value input : inputs) node.channels += Channels(input);
  }
  return Append(std::move(node));
}

Value GraphBuilder::Conv(const std::string& name, Value x, int channels, ConvOptions options) {
  return Append({.op = Op::kConv,
                 .inputs = {x},
                 .channels = channels,
                 .name = name,
                 .kernel = options.kernel,
                 .stride = options.stride,
                 .padding = (options.kernel - 1) / 2,
                 .bias = options.bias});
}

Value GraphBuilder::BatchNorm(const std::string& name, Value x, float epsilon, float momentum) {
  return Append({.op = Op::kBatchNorm,
                 .inputs = {x},
                 .name = name,
                 .epsilon = epsilon,
                 .momentum = momentum});
}

Value GraphBuilder::Scale(const std::string& name, Value x, bool bias) {
  return Append({.op = Op::kScale, .inputs = {x}, .name = name, .bias = bias});
}

Value GraphBuilder::MaxPool(Value x, int kernel) {
  return Append({.op = Op::kMaxPool, .inputs = {x}, .kernel = kernel});
}

Value GraphBuilder::EndLayer(const std::string& name, const std::string& kind, Value output) {
  graph_.layers.push_back({name, kind, output});
  return output;
}

void GraphBuilder::Fill(const std::string& parameter, float value) {
  std::ranges::fill(Values(parameter), value);
}

void GraphBuilder::FillUniform(const std::string& parameter, float low, float high) {
  Random random = StreamFor(parameter, seed_);
  for (float& value : Values(parameter)) value = random.Uniform(low, high);
}

void GraphBuilder::FillNormal(const std::string& parameter, float deviation) {
  Random random = StreamFor(parameter, seed_);
  for (float& value : Values(parameter)) value = random.Normal(deviation);
}

}  // namespace pomona
