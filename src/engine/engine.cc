#include "engine/engine.h"

#include <stdexcept>

#include "core/stopwatch.h"
#include "engine/attention.h"
#include "engine/conv.h"
#include "engine/memory_plan.h"
#include "engine/picture_input.h"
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
  const auto range = [&](std::optional<int> index) -> ByteRange {
    if (!index) return {};
    const std::string& name = folded.graph.nodes[*index].name;
    return {folded.weights.at(name + ".step").values, folded.weights.at(name + ".zero").values};
  };
  switch (node.op) {
    case Op::kByteConv: {
      const bool to_bytes = folded.graph.nodes[step.output].bytes;
      const ByteParameters bytes{tensor(".scale").values, tensor(".padding").values,
                                 range(step.residual_range),
                                 to_bytes ? range(step.output) : ByteRange{}};
      return MakeConv(
          {tensor(".weight"), tensor(".bias"), node.stride, node.padding, step.activation, bytes},
          kernels);
    }
    case Op::kQuantize:
    case Op::kDequantize:
      return MakeRecoding(range(step.node), node.bytes);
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
    case Op::kPixelBlocks:
      return nullptr;
    case Op::kFocusConv:
    case Op::kBatchNorm:
      break;
  }
  throw std::logic_error("folding left a node that the engine does not run");
}

}  // namespace

Engine::Engine(const Model& model, const EngineOptions& options) : kernels_(options.kernels) {
  Model copy = model.graph.IsQuantized() ? Model() : FoldForEngine(model);
  const Model& folded = model.graph.IsQuantized() ? model : copy;
  Fuse(folded.graph,
       options.keep_layers ? folded.graph.NamedOutputs() : folded.graph.HeadOutputs());
  for (const Step& step : steps_) {
    operators_.push_back(MakeOperator(step, folded, kernels_));
    copy.weights.erase(graph_.nodes[step.node].name + ".weight");  // the next can use its memory
  }
}

Engine::Engine(const Model& folded, std::vector<int> outputs, const Kernels& kernels)
    : kernels_(kernels) {
  Fuse(folded.graph, std::move(outputs));
  for (const Step& step : steps_) operators_.push_back(MakeOperator(step, folded, kernels_));
}

void Engine::Fuse(const Graph& folded, std::vector<int> outputs) {
  graph_ = folded;
  outputs_ = std::move(outputs);
  steps_ = FuseSteps(graph_, outputs_);
}

class Engine::CpuRunner : public Runner {
 public:
  CpuRunner(const Engine& engine, int threads) : engine_(engine), work_(engine.kernels_, threads) {}

  std::span<const FeatureMap> Run(const Image& input) override;
  // After a Run at this size.
  void RunStep(size_t step, const Image& input);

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
  for (size_t step = 0; step < engine_.steps_.size(); ++step) RunStep(step, input);
  return outputs_;
}

void Engine::CpuRunner::RunStep(size_t step, const Image& input) {
  const FeatureMap& out = maps_[engine_.steps_[step].output];
  const Operator& compute = engine_.operators_[step];
  compute ? compute(step_inputs_[step], out, work_) : ReadPicture(input, out, work_);
}

std::vector<StepTime> Engine::Profile(const Image& input, int threads, int runs) const {
  CpuRunner runner(*this, threads);
  runner.Run(input);
  std::vector<std::vector<double>> times(steps_.size());
  for (int run = 0; run < runs; ++run) {
    for (size_t step = 0; step < steps_.size(); ++step) {
      const Stopwatch stopwatch;
      runner.RunStep(step, input);
      times[step].push_back(stopwatch.Milliseconds());
    }
  }
  std::vector<StepTime> medians(steps_.size());
  for (size_t step = 0; step < steps_.size(); ++step)
    medians[step] = {steps_[step].node, Median(times[step])};
  return medians;
}

void Engine::CpuRunner::Plan(cv::Size size) {
  maps_.clear();
  const std::vector<Shape> shapes = InferShapes(engine_.graph_, size.height, size.width);
  const MemoryPlan plan =
      PlanMemory(engine_.graph_, engine_.steps_, shapes, engine_.outputs_, engine_.kernels_.lanes);
  float* const arena = arena_.AtLeast(plan.size);
  for (size_t node = 0; node < shapes.size(); ++node) {
    maps_.push_back({shapes[node],
                     {arena + plan.places[node].offset, plan.places[node].pitch},
                     engine_.graph_.nodes[node].bytes});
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
