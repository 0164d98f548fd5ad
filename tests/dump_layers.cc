// dump_layers ARCHITECTURE HEIGHT WIDTH FOLDER
//
// Writes what test_executors.py compares: a scrambled model, its ONNX exports with every layer as
// an output, and each layer's values on the engine and on LibTorch.

#include <fmt/format.h>

#include "dataset/orchard.h"
#include "engine/engine.h"
#include "interchange/onnx_export.h"
#include "model/model_file.h"
#include "train/torch/lively_model_test.h"

namespace pomona {
namespace {

void Dump(std::string_view architecture, cv::Size size, const fs::path& folder) {
  const Image image = RenderOrchard(size, /*seed=*/1).image;
  const at::Tensor input = StackImages({&image, 1});
  const Model model = LivelyModel(architecture, input);
  SaveModel(folder / "model.safetensors", model);
  WriteFile(folder / "free.onnx", ExportOnnx(model, {.keep_layers = true}).bytes);
  WriteFile(folder / "fixed.onnx", ExportOnnx(model, {size.height, size.width, true}).bytes);

  std::vector<Layer> layers = model.graph.layers;
  for (const HeadLevel& level : model.graph.head) {
    layers.push_back({fmt::format("head.{}", level.stride), "Head", level.output});
  }
  const std::vector<at::Tensor> on_torch =
      RunGraph(model.graph, ToTorch(model.weights), input, Graph{.layers = layers}.LayerOutputs(),
               Mode::kInference);
  const Engine engine(model, {.keep_layers = true});
  const auto runner = engine.MakeRunner(0);
  const std::span<const FeatureMap> on_engine = runner->Run(image);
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
