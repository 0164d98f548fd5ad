#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include "dataset/orchard.h"
#include "engine/engine.h"
#include "model/architecture.h"
#include "testing/models.h"
#include "testing/testing.h"
#include "train/torch/executor.h"
#include "train/torch/loss.h"
#include "train/torch/memory_pool.h"
#include "train/torch/optimizer.h"
#include "train/torch/replayer.h"
#include "train/torch/torch_backend.h"

namespace pomona {
namespace {

// The gradient of the detection loss for each trained tensor, and each running statistic.
Weights AfterOnePass(const Model& model, cv::Size size, Mode mode, c10::ScalarType type) {
  std::vector<Image> images;
  std::vector<std::vector<Label>> labels;
  for (int seed = 0; seed < 4; ++seed) {
    const LabelledImage scene = RenderOrchard(size, seed);
    images.push_back(scene.image);
    labels.push_back(scene.labels);
  }
  const c10::ScalarType stored = type == at::kDouble ? type : at::kFloat;
  TorchWeights weights = ToTorch(model.weights);
  for (auto& [name, tensor] : weights)
    tensor = tensor.to(stored).set_requires_grad(!name.contains("running"));
  std::vector<at::Tensor> outputs;
  {
    const Autocast autocast(at::kCPU, type == at::kDouble ? at::kFloat : type);
    outputs = RunGraph(model.graph, weights, StackImages(images).to(stored),
                       model.graph.HeadOutputs(), mode);
  }
  ComputeLoss(outputs, MakeTargets(labels, model.graph.head, size), model.graph.head,
              {.box_loss = "ciou"})
      .sum()
      .backward();
  for (auto& [name, tensor] : weights) tensor = tensor.requires_grad() ? tensor.grad() : tensor;
  return FromTorch(weights);
}

// |a - b| / |b| over all the tensors.
double OverallError(const Weights& a, const Weights& b) {
  double difference = 0;
  double size = 0;
  for (const auto& [name, tensor] : b) {
    if (name.contains("running")) continue;
    difference += (ViewOf(a.at(name)) - ViewOf(tensor)).square().sum().item().toDouble();
    size += ViewOf(tensor).square().sum().item().toDouble();
  }
  return std::sqrt(difference / size);
}

// The truth is taken in doubles. ReLU and maxima are left out: they are LibTorch's on both sides,
// and a tie that rounding breaks the other way would move the gradient by a few percent.
TEST(FastStep, HasTheGradientsOfTheUnfusedOperations) {
  at::set_num_threads(2);  // so that the batch divides among them, as EngineConv wants
  for (const char* architecture : {"pomona-n", "yolov5-n", "yolov5-s+focus+cbt+small-target"}) {
    Model model = BuildModel(ParseArchitecture(architecture), {"unripe", "ripe"});
    for (Node& node : model.graph.nodes) node.kernel = node.op == Op::kMaxPool ? 1 : node.kernel;
    const Weights fast = AfterOnePass(model, {320, 224}, Mode::kTraining, at::kFloat);
    const Weights plain = AfterOnePass(model, {320, 224}, Mode::kPlainTraining, at::kDouble);
    for (const auto& [name, expected] : plain) {
      // Some are zero but for rounding, such as a bias that the next batch norm takes away again.
      if (ViewOf(expected).abs().max().item().toFloat() < 1e-6F) continue;
      ASSERT_LT(RelativeError(fast.at(name), expected), 5e-3) << architecture << " " << name;
    }
    EXPECT_LT(OverallError(fast, plain), 1e-3) << architecture;
  }
}

TEST(MemoryPool, ReusesAndJoinsWhatIsFreed) {
  InstallMemoryPool();
  constexpr int64_t kFloats = 50'000'000;  // larger than any gap that other tests have left
  std::vector<at::Tensor> parts{at::empty({kFloats}), at::empty({kFloats}), at::empty({kFloats})};
  const void* first = parts[0].data_ptr();
  EXPECT_GE(FloatsOf(parts[1]), FloatsOf(parts[0]) + kFloats);
  for (const int index : {0, 2, 1}) parts[index].reset();
  EXPECT_EQ(at::empty({4 * kFloats}).data_ptr(), first);
}

// The GPU's mixed-precision path, as far as a CPU can follow it.
TEST(FastStep, EveryBlockTrainsInMixedPrecision) {
  const Model model = BuildModel(ParseArchitecture("persimmon-n+cbt"), {"unripe", "ripe"});
  // No smaller: on a CPU, LibTorch 2.11 gets BF16 gradients wrong for a kernel wider than its map.
  const Weights mixed = AfterOnePass(model, {224, 224}, Mode::kPlainTraining, at::kBFloat16);
  const Weights full = AfterOnePass(model, {224, 224}, Mode::kPlainTraining, at::kFloat);
  EXPECT_LT(RelativeError(mixed.at("head.stride8.bias"), full.at("head.stride8.bias")), 0.2);
  EXPECT_THAT(OverallError(mixed, full), testing::AllOf(testing::Gt(0), testing::Lt(3)));
}

TEST(Optimizer, TakesNesterovStepsWithClippingAndDecay) {
  const Model model = BuildModel(ParseArchitecture("yolov5-n"), {"fruit"});
  Checkpoint state{.model = model, .weights = model.weights};
  const std::string weight = "backbone.stem.conv.weight";
  const std::string bias = "head.stride8.bias";
  Optimizer optimizer(state, Device());
  Team alone;
  for (int step = 0; step < 2; ++step) {
    (20 * optimizer.Current().at(bias)[0]).backward();  // twice the limit on the norm
    optimizer.Step({.rate = 0.1, .bias_rate = 0.01, .momentum = 0.5, .weight_decay = 0.2}, alone);
  }
  optimizer.StoreIn(state);
  const float first = model.weights.at(bias).values[0] - 0.01F * (10 + 0.5F * 10);
  const float second = first - 0.01F * (10 + 0.5F * 15);
  EXPECT_FLOAT_EQ(state.weights.at(bias).values[0], second);
  EXPECT_FLOAT_EQ(state.model.weights.at(bias).values[0], (first + 10 * second) / 11);
  // Decay alone: 1 - 0.1 * 0.2 * 1.5 = 0.97, then less 0.1 * (0.194 * 1.5 + 0.25 * 0.2).
  EXPECT_FLOAT_EQ(state.weights.at(weight).values[7], 0.9359F * model.weights.at(weight).values[7]);
  EXPECT_EQ(state.weights.at("backbone.stem.bn.weight"),
            model.weights.at("backbone.stem.bn.weight"));
}

TEST(Replayer, RecordsEachShapeOnceAndDoesEachCallOnce) {
  int recordings = 0;
  int calls = 0;
  const Recorder deferring = [&](const std::function<void()>& work) {
    ++recordings;
    return work;
  };
  Replayer replayer(at::kCPU, deferring, [&](const Replayer::Tensors& inputs) {
    ++calls;
    return Replayer::Tensors{inputs[0].sum()};
  });
  for (int call = 0; call < 6; ++call) {
    const int length = 1 + call % 2;
    EXPECT_EQ(replayer.Run({at::full({length}, call)})[0].item().toInt(), length * call);
  }
  EXPECT_EQ(recordings, 2);
  EXPECT_EQ(calls, 6);
}

TEST(TorchBackend, AgreesWithTheEngineAfterAnUpdate) {
  const Model model = ScrambledModel("persimmon-n+cbt");
  TorchBackend backend(BuildModel(ParseArchitecture(model.architecture), model.class_names), {},
                       at::kFloat);
  backend.Update(model);
  const Engine engine(model);
  const auto on_torch = backend.MakeRunner(1);
  const auto on_engine = engine.MakeRunner(1);
  const Image view = RenderOrchard({200, 100}, 1).image(cv::Rect(3, 2, 160, 96));
  const std::span<const FeatureMap> actual = on_torch->Run(view);
  const std::span<const FeatureMap> expected = on_engine->Run(view);
  ASSERT_EQ(actual.size(), 4);
  for (size_t level = 0; level < 4; ++level)
    EXPECT_LT(RelativeError(ToTensor(actual[level]), ToTensor(expected[level])), 1e-3);
}

}  // namespace
}  // namespace pomona
