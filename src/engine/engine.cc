#include "engine/engine.h"

#include <stdexcept>

#include "engine/attention.h"
#include "engine/conv.h"
#include "engine/memory_plan.h"
#include "engine/pointwise.h"
#include "engine/pooling.h"
#include "model/fold.h"

namespace pomona {
namespace {

Operator MakeOperator(const Step& step, const Model& folded, const Kernels& kernels) {
  const Node& node = folded.graph.nodes[step.node];
  const auto tensor = [&](const char* suffix) -> const Tensor& {
    return folded.weights.at(node.name + suffix);
  };
  switch (node.op) {
    case Op::kConv:
      return MakeConv(
          {tensor(".weight"), tensor(".bias"), node.stride, node.padding, step.activation},
          kernels);
    case Op::kScale:
      return MakeScale(tensor(".weight"), tensor(".bias"), step.activation, kernels);
    case Op::kNormalize:
      return MakeNormalize(node.epsilon);
    case Op::kSilu:
    case Op::kRelu:
    case Op::kSigmoid:
    case Op::kGelu:
      return MakeActivation(step.activation);
    case Op::kMaxPool:
      return MakeMaxPool(node.kernel);
    case Op::kUpsample:
      return MakeUpsample();
    case Op::kConcat:
      return MakeConcat();
    case Op::kAdd:
      return MakeCombine(Combine::kAdd);
    case Op::kMultiply:
      return MakeCombine(Combine::kMultiply);
    case Op::kMeanOverSpace:
    case Op::kMaxOverSpace:
      return MakeSpaceReduction(node.op == Op::kMaxOverSpace);
    case Op::kMeanOverChannels:
    case Op::kMaxOverChannels:
      return MakeChannelReduction(node.op == Op::kMaxOverChannels);
    case Op::kTranspose:
      return MakeTranspose();
    case Op::kAddPositions:
      return MakeAddPositions(tensor(".rows"), tensor(".columns"));
    case Op::kAttention:
      return MakeAttention(node.heads);
    case Op::kEncode:
      return MakeEncode(tensor(".codewords"), tensor(".smoothing"), kernels);
    case Op::kInput:
    case Op::kFocusConv:
    case Op::kBatchNorm:
      break;
  }
  throw std::logic_error("folding left a node that the engine does not run");
}

}  // namespace

Engine::Engine(const Model& model, const EngineOptions& options) : kernels_(options.kernels) {
  const Model folded = FoldForInference(model);
  graph_ = folded.graph;
  if (options.keep_layers) outputs_ = graph_.LayerOutputs();
  for (const int output : graph_.HeadOutputs()) outputs_.push_back(output);
  steps_ = FuseSteps(graph_, outputs_);
  for (const Step& step : steps_) operators_.push_back(MakeOperator(step, folded, kernels_));
}

class Engine::CpuRunner : public Runner {
 public:
  CpuRunner(const Engine& engine, int threads) : engine_(engine), work_(engine.kernels_, threads) {}

  std::span<const FeatureMap> Run(const Image& input) override;

 private:
  void Plan(cv::Size size);

  const Engine& engine_;
  Workspace work_;
  cv::Size planned_size_;
  AlignedFloats arena_;
  std::vector<FeatureMap> maps_;                      // by node
  std::vector<std::vector<FeatureMap>> step_inputs_;  // by step
  std::vector<FeatureMap> outputs_;
};

std::unique_ptr<Runner> Engine::MakeRunner(int threads) const {
  return std::make_unique<CpuRunner>(*this, threads);
}

std::span<const FeatureMap> Engine::CpuRunner::Run(const Image& input) {
  if (maps_.empty() || input.size() != planned_size_) Plan(input.size());
  work_.ForBlocks(input.rows, 16, [&](int first, int count, int /*thread*/) {
    for (int y = first; y < first + count; ++y) {
      work_.kernels.from_bytes(input.ptr(y), maps_[0].At(y, 0), 3 * input.cols);
    }
  });
  for (size_t step = 0; step < engine_.steps_.size(); ++step) {
    engine_.operators_[step](step_inputs_[step], maps_[engine_.steps_[step].output], work_);
  }
  return outputs_;
}

void Engine::CpuRunner::Plan(cv::Size size) {
  maps_.clear();
  const std::vector<Shape> shapes = InferShapes(engine_.graph_, size.height, size.width);
  const MemoryPlan plan =
      PlanMemory(engine_.graph_, engine_.steps_, shapes, engine_.outputs_, engine_.kernels_.lanes);
  float* const arena = arena_.AtLeast(plan.size);
  for (size_t node = 0; node < shapes.size(); ++node) {
    maps_.push_back({shapes[node], {arena + plan.places[node].offset, plan.places[node].pitch}});
  }
  const auto maps_of = [&](const std::vector<int>& nodes) {
    std::vector<FeatureMap> maps(nodes.size());
    std::ranges::transform(nodes, maps.begin(), [&](int node) { return maps_[node]; });
    return maps;
  };
  step_inputs_.clear();
  for (const Step& step : engine_.steps_) step_inputs_.push_back(maps_of(step.inputs));
  outputs_ = maps_of(engine_.outputs_);
  planned_size_ = size;
}

}  // namespace pomona
