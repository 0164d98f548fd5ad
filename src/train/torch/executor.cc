#include "train/torch/executor.h"

#include <utility>

#include "train/torch/engine_conv.h"
#include "train/torch/norm_silu.h"
#include "train/torch/operations.h"

namespace pomona {
namespace {

class Pass {
 public:
  Pass(const Graph& graph, const TorchWeights& weights, std::span<const int> outputs, Mode mode)
      : graph_(graph),
        weights_(weights),
        mode_(mode),
        readers_(graph.ReaderCounts(outputs)),
        values_(graph.nodes.size()),
        must_stay_(graph.nodes.size()) {
    for (const int output : outputs) must_stay_[output] = true;
    // Of the operations whose backward pass reads their input, only convolutions restore it first.
    for (const Node& node : graph.nodes) {
      if (node.op == Op::kConv || node.op == Op::kConcat || node.op == Op::kAdd ||
          node.op == Op::kUpsample)
        continue;
      for (const int input : node.inputs) must_stay_[input] = true;
    }
  }

  std::vector<at::Tensor> Run(const at::Tensor& images, std::span<const int> outputs) {
    values_[0].value = images;
    for (size_t index = 1; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      const std::vector<at::Tensor> in = ValuesOf(node.inputs);
      if (StartsNormSilu(index)) {
        values_[++index] = NormSilu(in[0], node, weights_);
      } else {
        values_[index].value = mode_ == Mode::kTraining && SuitsEngineConv(in[0], node)
                                   ? EngineConv(in[0], weights_.at(node.name + ".weight"), node)
                                   : RunNode(node, in, weights_, mode_ != Mode::kInference);
        if (node.op == Op::kConv)
          RestoreBeforeBackward(values_[node.inputs[0]].memory, values_[index].value);
      }
      for (const int input : node.inputs) FinishReading(input);
    }
    return ValuesOf(outputs);
  }

 private:
  std::vector<at::Tensor> ValuesOf(std::span<const int> nodes) const {
    std::vector<at::Tensor> values;
    for (const int node : nodes) values.push_back(values_[node].value);
    return values;
  }

  // A convolution that only a batch norm reads, which only the SiLU after it reads.
  bool StartsNormSilu(size_t index) const {
    const Node& node = graph_.nodes[index];
    if (mode_ != Mode::kTraining || node.op != Op::kBatchNorm || index + 1 == graph_.nodes.size())
      return false;
    const Node& next = graph_.nodes[index + 1];
    const int input = node.inputs[0];
    return next.op == Op::kSilu && std::cmp_equal(next.inputs[0], index) && readers_[index] == 1 &&
           std::cmp_equal(input + 1, index) && readers_[input] == 1 &&
           CanFuseNormSilu(values_[input].value) &&
           (graph_.nodes[input].op == Op::kConv || graph_.nodes[input].op == Op::kFocusConv);
  }

  static void RestoreBeforeBackward(const std::shared_ptr<Recomputable>& memory,
                                    const at::Tensor& reader) {
    if (!memory || !reader.requires_grad()) return;
    // The hook lives as long as the whole graph, so it lets go as soon as it has run.
    reader.register_hook([held = std::make_shared<std::shared_ptr<Recomputable>>(memory)](
                             const at::Tensor&) { std::exchange(*held, nullptr)->Restore(); });
  }

  // After its last reader a value lives only if the backward pass needs it, and cannot recompute
  // it.
  void FinishReading(int node) {
    if (--readers_[node] > 0) return;
    if (values_[node].memory && !must_stay_[node]) values_[node].memory->Release();
    values_[node] = {};
  }

  const Graph& graph_;
  const TorchWeights& weights_;
  Mode mode_;
  std::vector<int> readers_;  // still to come
  std::vector<NormSiluOutput> values_;
  std::vector<bool> must_stay_;
};

}  // namespace

std::vector<at::Tensor> RunGraph(const Graph& graph, const TorchWeights& weights,
                                 const at::Tensor& images, std::span<const int> outputs,
                                 Mode mode) {
  return Pass(graph, weights, outputs, mode).Run(images, outputs);
}

}  // namespace pomona
