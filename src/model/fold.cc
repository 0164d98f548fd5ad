#include "model/fold.h"

#include <cmath>
#include <utility>

#include "model/focus.h"
#include "model/rewrite.h"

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

bool IsAffine(const Node& node) { return node.op == Op::kBatchNorm || node.op == Op::kScale; }

bool HasWeightAndBias(const Node& node) { return node.op == Op::kConv || node.op == Op::kScale; }

// Appends `old`, which reads `inputs` in the new graph. A batch norm or scale comes out as the
// identity, ready to absorb its own affine map.
int CopyNode(const Node& old, const std::vector<int>& inputs, Rewriter& rewriter) {
  const int index =
      IsAffine(old)
          ? rewriter.Add(
                {.op = Op::kScale, .inputs = inputs, .channels = old.channels, .name = old.name},
                {{".weight", Tensor::Filled({old.channels}, 1)}})
          : rewriter.Copy(old, inputs);
  Node& node = rewriter.Draft().graph.nodes[index];
  Weights& weights = rewriter.Draft().weights;
  if (old.op == Op::kFocusConv) {
    node.op = Op::kConv;
    node.kernel *= 2;
    node.stride = 2;
    node.padding *= 2;
    Tensor& weight = weights.at(node.name + ".weight");
    weight = ConvWeightFromFocus(weight);
  }
  if (HasWeightAndBias(node)) {
    node.bias = true;
    weights.try_emplace(node.name + ".bias", Tensor::Filled({node.channels}, 0));
  }
  return index;
}

bool IsStem(const Node& node) {
  return node.op == Op::kConv && node.inputs[0] == 0 && node.stride == 2 && node.kernel % 2 == 0;
}

// From [out, 3, 2k, 2k] to [out, 12, k, k], after adding a `border` of zeros.
Tensor WeightOnBlocks(const Tensor& weight, int border) {
  const int64_t side = weight.shape[2];
  const int64_t half = side / 2 + border;
  Tensor blocks = Tensor::Filled({weight.shape[0], 12, half, half}, 0);
  for (int64_t index = 0; index < std::ssize(weight.values); ++index) {
    const int64_t x = index % side + border;
    const int64_t y = index / side % side + border;
    const int64_t plane = index / (side * side);
    const int64_t channel = (plane / 3 * 4 + y % 2 * 2 + x % 2) * 3 + plane % 3;
    blocks.values[(channel * half + y / 2) * half + x / 2] = weight.values[index];
  }
  return blocks;
}

void PutOnBlocks(Node& stem, Weights& weights) {
  const int border = stem.padding % 2;  // so that the kernel starts on a block
  stem.kernel = stem.kernel / 2 + border;
  stem.stride = 1;
  stem.padding = stem.padding / 2 + border;
  Tensor& weight = weights.at(stem.name + ".weight");
  weight = WeightOnBlocks(weight, border);
}

Model Fold(const Model& model, bool stem_on_blocks) {
  const std::vector<int> readers = model.graph.ReaderCounts(model.graph.NamedOutputs());
  Rewriter rewriter(model);
  Model& folded = rewriter.Draft();
  std::vector<Node>& nodes = folded.graph.nodes;
  for (const Node& old : model.graph.nodes) {
    const std::vector<int> inputs = rewriter.NewInputs(old);
    const bool merges =
        IsAffine(old) && readers[old.inputs[0]] == 1 && HasWeightAndBias(nodes[inputs[0]]);
    int index = merges ? inputs[0] : CopyNode(old, inputs, rewriter);
    if (IsAffine(old)) Absorb(AffineOf(old, model.weights), nodes[index], folded.weights);
    if (stem_on_blocks && IsStem(nodes[index])) {
      Node stem =
          std::exchange(nodes[index], {.op = Op::kPixelBlocks, .inputs = {0}, .channels = 12});
      stem.inputs = {index};
      PutOnBlocks(stem, folded.weights);
      index = rewriter.Add(std::move(stem));
    }
    rewriter.Settle(index);
  }
  return rewriter.Finish();
}

}  // namespace

Model FoldForInference(const Model& model) { return Fold(model, /*stem_on_blocks=*/false); }

Model FoldForEngine(const Model& model) { return Fold(model, /*stem_on_blocks=*/true); }

}  // namespace pomona
