#include "train/torch/executor.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>

#include <nlohmann/json.hpp>

#include "core/arithmetic.h"
#include "dataset/orchard.h"
#include "detect/decode.h"
#include "engine/engine.h"
#include "image/image_file.h"
#include "interchange/load_model.h"
#include "testing/testing.h"
#include "train/torch/lively_model_test.h"

namespace pomona {
namespace {

std::vector<at::Tensor> Infer(const Model& model, const Image& image,
                              const std::vector<int>& outputs) {
  return RunGraph(model.graph, ToTorch(model.weights), StackImages({&image, 1}), outputs,
                  Mode::kInference);
}

void ExpectAgreement(const Model& model, const Image& image) {
  const std::vector<at::Tensor> expected = Infer(model, image, model.graph.LayerOutputs());
  for (const Kernels& kernels : SupportedKernels()) {
    const Engine engine(model, {kernels, /*keep_layers=*/true});
    const auto runner = engine.MakeRunner(2);
    const std::span<const FeatureMap> actual = runner->Run(image);
    for (size_t layer = 0; layer < expected.size(); ++layer) {
      ASSERT_LT(RelativeError(ToTensor(actual[layer]), FromTorch(expected[layer])), 1e-3)
          << model.architecture << ", " << kernels.name << ", " << model.graph.layers[layer].name;
    }
  }
}

TEST(Executors, AgreeBlockByBlockOnEveryInstructionSet) {
  const Image image = RenderOrchard({416, 288}, 1).image;
  for (const char* architecture : {"yolov5-n", "persimmon-n+cbt+neck-cbam", "cfruit-m"}) {
    ExpectAgreement(LivelyModel(architecture, StackImages({&image, 1})), image);
  }
}

TEST(Executors, AgreeWhereMapsShrinkToOnePixel) {
  ExpectAgreement(ScrambledModel("persimmon-n+cbt+neck-cbam"), RenderOrchard({32, 32}, 1).image);
}

TEST(Executors, GradientsOfTheNewBlocksMatchFiniteDifferences) {
  const Model model = ScrambledModel("persimmon-n+cbt");
  TorchWeights weights = ToTorch(model.weights);
  for (auto& [name, tensor] : weights) {
    tensor = tensor.to(at::kDouble).set_requires_grad(!name.contains("running"));
  }
  const std::vector<Image> images{RenderOrchard({96, 64}, 1).image,
                                  RenderOrchard({96, 64}, 2).image};
  const auto objective = [&] {
    const std::vector<int> coarsest{model.graph.head.back().output};
    return RunGraph(model.graph, weights, StackImages(images).to(at::kDouble), coarsest,
                    Mode::kPlainTraining)[0]
        .sin()
        .sum();
  };
  objective().backward();

  const at::NoGradGuard no_gradients;
  for (const char* name :
       {"backbone.stem.conv.weight", "backbone.stride8.cbam.fc1.weight",
        "backbone.stride8.cbam.spatial.weight",
        "backbone.stride32.csp.transformer.0.attention.positions.rows",
        "fpn.stride16.evc.centre.codebook.codewords", "fpn.stride16.evc.centre.codebook.smoothing",
        "fpn.stride16.evc.mlp.scale2.weight"}) {
    constexpr double kStep = 1e-8;
    const at::Tensor& weight = weights.at(name);
    const double slope = weight.grad().norm().item().toDouble();
    const at::Tensor uphill = weight.grad() / slope;
    weight.add_(uphill, kStep);
    const at::Tensor above = objective();
    weight.sub_(uphill, 2 * kStep);
    EXPECT_NEAR((above - objective()).item().toDouble() / (2 * kStep * slope), 1, 1e-3) << name;
    weight.add_(uphill, kStep);
  }
}

// Each level's raw output as [anchors, height, width, fields], which is the order of the rows.
void ExpectReferenceRows(const Model& model, const std::vector<at::Tensor>& outputs) {
  const auto expected =
      nlohmann::json::parse(ReadText(SharedPath("weights/yolov5n.expected.json"), kMebibyte));
  std::vector<std::vector<float>> rows;  // centre, size, objectness, best class, its probability
  for (size_t index = 0; index < outputs.size(); ++index) {
    const HeadLevel& level = model.graph.head[index];
    const Tensor raw = FromTorch(outputs[index][0].unflatten(0, {3, -1}).permute({0, 2, 3, 1}));
    const auto height = static_cast<int>(raw.shape[1]);
    const auto width = static_cast<int>(raw.shape[2]);
    for (int row = 0; row < 3 * height * width; ++row) {
      const float* fields = &raw.values[row * raw.shape[3]];
      const float* best = std::max_element(fields + kFieldClasses, fields + raw.shape[3]);
      const Box box =
          DecodeBox(fields, level, row / (height * width), row % width, row / width % height);
      rows.push_back({box.CentreX(), box.CentreY(), box.Width(), box.Height(),
                      Sigmoid(fields[kFieldObjectness]),
                      static_cast<float>(best - fields - kFieldClasses), Sigmoid(*best)});
    }
  }
  ASSERT_EQ(rows.size(), expected["total_rows"]);
  ASSERT_EQ(expected["rows"].size(), 40);
  for (const auto& wanted : expected["rows"]) {
    const std::vector<float>& row = rows.at(wanted["row"]);
    for (int field = 0; field < 4; ++field) EXPECT_NEAR(row[field], wanted["xywh"][field], 2e-3);
    EXPECT_NEAR(row[4], wanted["objectness"], 2e-5);
    EXPECT_EQ(row[5], wanted["best_class"]);
    EXPECT_NEAR(row[6], wanted["class_probability"], 2e-5);
  }
}

TEST(Executors, BothReproduceTheReferenceImplementation) {
  SKIP_WITHOUT_SHARED("weights/yolov5n.pt");
  const Model model = LoadModel(SharedPath("weights/yolov5n.pt"));
  const Image image = ReadImage(SharedPath("weights/input.png"));
  ExpectReferenceRows(model, Infer(model, image, model.graph.HeadOutputs()));
  for (const Kernels& kernels : SupportedKernels()) {
    SCOPED_TRACE(kernels.name);
    const Engine engine(model, {kernels});
    const auto runner = engine.MakeRunner(2);
    std::vector<at::Tensor> outputs;
    for (const FeatureMap& map : runner->Run(image)) outputs.push_back(ViewOf(map));
    ExpectReferenceRows(model, outputs);
  }
}

}  // namespace
}  // namespace pomona
