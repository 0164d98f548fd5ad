// dump_layers ARCHITECTURE HEIGHT WIDTH FOLDER
//
// Writes what test_executors.py compares: a scrambled model, its ONNX exports with every layer as
// an output, and each layer's values on the engine and on LibTorch.

#include <fmt/format.h>

#include "dataset/orchard.h"
#include "engine/engine.h"
#include "interchange/onnx_export.h"
#include "model/model_file.h"
#include "testing/models.h"
#include "train/torch/executor.h"

namespace pomona {
namespace {

// Takes the batch-norm statistics from the picture itself, as training would. They are then far
// from 0 and 1, and every layer carries a lively signal. That is kept to the gentle part of SiLU,
// since a deep random network is otherwise chaotic, and magnifies rounding a thousandfold.
void SettleStatistics(const at::Tensor& input, Model& model) {
  Graph forgetful = model.graph;
  for (Node& node : forgetful.nodes) node.momentum = 1;
  const TorchWeights measured = ToTorch(model.weights);
  for (const auto& [name, tensor] : measured) {
    if (name.ends_with(".bn.weight")) tensor.mul_(0.5);
    if (name.ends_with(".bn.bias")) tensor.add_(0.3);
  }
  RunGraph(forgetful, measured, input, {}, /*training=*/true);
  model.weights = FromTorch(measured);
}

void Dump(std::string_view architecture, cv::Size size, const fs::path& folder) {
  Model model = ScrambledModel(architecture);
  const Image image = RenderOrchard(size, /*seed=*/1).image;
  const at::Tensor input = StackImages({&image, 1});
  SettleStatistics(input, model);
  SaveModel(folder / "model.safetensors", model);
  WriteFile(folder / "free.onnx", ExportOnnx(model, {.keep_layers = true}).bytes);
  WriteFile(folder / "fixed.onnx", ExportOnnx(model, {size.height, size.width, true}).bytes);

  std::vector<Layer> layers = model.graph.layers;
  for (const HeadLevel& level : model.graph.head) {
    layers.push_back({fmt::format("head.{}", level.stride), "Head", level.output});
  }
  const std::vector<at::Tensor> on_torch =
      RunGraph(model.graph, ToTorch(model.weights), input, Graph{.layers = layers}.LayerOutputs(),
               /*training=*/false);
  const Engine engine(model, {.keep_layers = true});
  Runner runner(engine, 0);
  const std::span<const FeatureMap> on_engine = runner.Run(image);
  TensorFile values{{{"input", FromTorch(input)}}, {}};
  for (size_t index = 0; index < layers.size(); ++index) {
    values.tensors["torch/" + layers[index].name] = FromTorch(on_torch[index]);
    values.tensors["engine/" + layers[index].name] = ToTensor(on_engine[index]);
  }
  WriteFile(folder / "values.safetensors", EncodeSafetensors(values));
}

}  // namespace
}  // namespace pomona

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  pomona::Dump(words.at(1), {std::stoi(words.at(3)), std::stoi(words.at(2))}, words.at(4));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
