#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/files.h"
#include "interchange/onnx_export.h"

namespace pomona {
namespace {

struct ExportArguments {
  ModelChoice model;
  SizeChoice size;
  OutputFile out;
  bool json = false;
};

Json ToJson(const std::vector<OnnxBuilder::Extent>& shape) {
  Json json = Json::array();
  for (const auto& extent : shape)
    std::visit([&](const auto& value) { json.push_back(value); }, extent);
  return json;
}

int RunExport(const ExportArguments& arguments) {
  arguments.out.Check(".onnx");
  const cv::Size size = arguments.size.Or(0);
  const OnnxExport onnx = ExportOnnx(arguments.model.Load(), {size.height, size.width});
  WriteFileDurably(arguments.out.path, onnx.bytes);
  const Json input = ToJson(onnx.input_shape);
  const Json output = ToJson(onnx.output_shape);
  if (arguments.json) {
    PrintJson({{"path", arguments.out.path},
               {"opset", kOnnxOpset},
               {"input_shape", input},
               {"output_shape", output}});
  } else {
    PrintResult(fmt::format("{}: opset {}, images {}, output0 {}\n", arguments.out.path, kOnnxOpset,
                            input.dump(), output.dump()));
  }
  return kSuccess;
}

}  // namespace

Action DefineExport(CLI::App& command) {
  const auto arguments = std::make_shared<ExportArguments>();
  arguments->model.AddTo(command, "--model");
  arguments->out.AddTo(command, "The .onnx file to write");
  arguments->size.AddTo(command,
                        "Fix the input's side, or its height and width; by default any size runs");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunExport(*arguments); };
}

}  // namespace pomona
