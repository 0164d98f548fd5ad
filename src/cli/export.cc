#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/error.h"
#include "core/files.h"
#include "interchange/onnx_export.h"

namespace pomona {
namespace {

struct ExportArguments {
  ModelChoice model;
  SizeChoice size;
  std::string out;
  bool overwrite = false;
  bool json = false;
};

Json ToJson(const std::vector<OnnxBuilder::Extent>& shape) {
  Json json = Json::array();
  for (const auto& extent : shape)
    std::visit([&](const auto& value) { json.push_back(value); }, extent);
  return json;
}

int RunExport(const ExportArguments& arguments) {
  if (LowerCaseExtension(arguments.out) != ".onnx") throw UsageError("--out must end in .onnx");
  if (fs::exists(arguments.out) && !arguments.overwrite) {
    throw Error("{}: already exists; choose another name, or add --overwrite", arguments.out);
  }
  const cv::Size size = arguments.size.Or(0);
  const OnnxExport onnx = ExportOnnx(arguments.model.Load(), {size.height, size.width});
  WriteFileDurably(arguments.out, onnx.bytes);
  const Json input = ToJson(onnx.input_shape);
  const Json output = ToJson(onnx.output_shape);
  if (arguments.json) {
    PrintJson({{"path", arguments.out},
               {"opset", kOnnxOpset},
               {"input_shape", input},
               {"output_shape", output}});
  } else {
    PrintResult(fmt::format("{}: opset {}, images {}, output0 {}\n", arguments.out, kOnnxOpset,
                            input.dump(), output.dump()));
  }
  return kSuccess;
}

}  // namespace

Action DefineExport(CLI::App& command) {
  const auto arguments = std::make_shared<ExportArguments>();
  arguments->model.AddTo(command, "--model");
  command.add_option("--out", arguments->out, "The .onnx file to write")->required();
  arguments->size.AddTo(command,
                        "Fix the input's side, or its height and width; by default any size runs");
  command.add_flag("--overwrite", arguments->overwrite, "Replace the file if it exists");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunExport(*arguments); };
}

}  // namespace pomona
