#include "train/torch/torch_backend.h"

#include <ATen/ops/from_blob.h>

#include <mutex>

#include "model/fold.h"
#include "train/torch/executor.h"
#include "train/torch/replayer.h"

namespace pomona {

struct TorchBackend::Shared {
  Shared(const Model& folded, const Device& chosen, c10::ScalarType type)
      : device(chosen),
        graph(folded.graph),
        weights(ToTorch(folded.weights, device.where)),
        replayer(device.where, device.MakeRecorder(),
                 [this, type](const Replayer::Tensors& inputs) {
                   const Autocast autocast(device.where.type(), type);
                   Replayer::Tensors outputs = RunGraph(graph, weights, FromBytes(inputs[0]),
                                                        graph.HeadOutputs(), Mode::kInference);
                   for (at::Tensor& output : outputs)
                     output = output.permute({0, 2, 3, 1}).to(at::kFloat).contiguous();
                   return outputs;
                 }) {
    // Convolutions would otherwise convert their weights on every run.
    for (const Node& node : graph.nodes) {
      if (node.op != Op::kConv) continue;
      for (const Parameter& parameter : ParametersOf(graph, node)) {
        weights[parameter.name] = weights[parameter.name].to(type);
      }
    }
  }

  Device device;
  Graph graph;
  TorchWeights weights;
  Replayer replayer;
  std::mutex turn;
};

class TorchBackend::TurnTaker : public Runner {
 public:
  explicit TurnTaker(Shared& shared) : shared_(shared) {}

  std::span<const FeatureMap> Run(const Image& input) override {
    InferShapes(shared_.graph, input.rows, input.cols);  // refuses a size that does not fit
    const at::Tensor bytes =
        at::from_blob(input.data, {1, input.rows, input.cols, 3},
                      {0, static_cast<int64_t>(input.step[0]), 3, 1}, at::kByte);
    const std::scoped_lock lock(shared_.turn);
    if (shared_.device.gpus != nullptr) shared_.device.gpus->Select(shared_.device.where.index());
    outputs_ = shared_.replayer.Run({bytes});
    maps_.clear();
    for (at::Tensor& output : outputs_) {
      output = output.to(at::kCPU, /*non_blocking=*/false, /*copy=*/true);
      const auto side = [&](int axis) { return static_cast<int>(output.size(axis)); };
      maps_.push_back(
          {{side(3), side(1), side(2)}, {static_cast<float*>(output.data_ptr()), side(3)}});
    }
    return maps_;
  }

 private:
  Shared& shared_;
  Replayer::Tensors outputs_;
  std::vector<FeatureMap> maps_;
};

TorchBackend::TorchBackend(const Model& model, const Device& device, c10::ScalarType type)
    : shared_(std::make_unique<Shared>(FoldForInference(model), device, type)) {}

TorchBackend::~TorchBackend() = default;

void TorchBackend::Update(const Model& model) {
  for (const auto& [name, tensor] : FoldForInference(model).weights)
    shared_->weights.at(name).copy_(ViewOf(tensor));
}

std::unique_ptr<Runner> TorchBackend::MakeRunner(int /*threads*/) const {
  return std::make_unique<TurnTaker>(*shared_);
}

}  // namespace pomona
