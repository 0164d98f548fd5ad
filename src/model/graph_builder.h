#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace pomona {

// The index of a node, standing for its output.
using Value = int;

struct ConvOptions {
  int kernel = 1;
  int stride = 1;
  bool bias = false;
};

// Appends nodes to a graph and gives their parameters PyTorch's usual starting values. Random
// values depend only on the seed and the parameter's name, so that two variants of a network start
// alike in the layers they share.
class GraphBuilder {
 public:
  static constexpr Value kImage = 0;

  explicit GraphBuilder(int seed);

  int Channels(Value value) const { return graph_.nodes[value].channels; }

  // Any node. A `channels` of 0 means as many as its first input.
  Value Append(Node node);
  // An operation that has no parameters or settings.
  Value Apply(Op op, const std::vector<Value>& inputs);
  // Padded so that the output's size is the input's divided by the stride.
  Value Conv(const std::string& name, Value x, int channels, ConvOptions options = {});
  Value BatchNorm(const std::string& name, Value x, float epsilon = 1e-3F, float momentum = 0.03F);
  Value Scale(const std::string& name, Value x, bool bias = false);
  Value MaxPool(Value x, int kernel);

  // Records `output` as the next row of the layer table, and returns it.
  Value EndLayer(const std::string& name, const std::string& kind, Value output);
  void AddHeadLevel(HeadLevel level) { graph_.head.push_back(std::move(level)); }

  std::vector<float>& Values(const std::string& parameter) { return weights_.at(parameter).values; }
  void Fill(const std::string& parameter, float value);
  void FillUniform(const std::string& parameter, float low, float high);
  void FillNormal(const std::string& parameter, float deviation);

  Graph TakeGraph() { return std::move(graph_); }
  Weights TakeWeights() { return std::move(weights_); }

 private:
  int seed_;
  Graph graph_;
  Weights weights_;
};

}  // namespace pomona
