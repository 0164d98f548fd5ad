#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "model/shapes.h"

namespace pomona {
namespace {

struct InfoArguments {
  ModelChoice model;
  SizeChoice size;
  bool json = false;
};

Json DescribeLayers(const Graph& graph, cv::Size size) {
  const std::vector<Shape> shapes = InferShapes(graph, size.height, size.width);
  const std::vector<Parameter> parameters = ParametersOf(graph);
  Json layers = Json::array();
  for (const Layer& layer : graph.layers) {
    int64_t count = 0;
    for (const Parameter& parameter : parameters) {
      if (parameter.role != Role::kStatistic && parameter.name.starts_with(layer.name + ".")) {
        count += ElementCount(parameter.shape);
      }
    }
    const Shape& shape = shapes[layer.output];
    layers.push_back({{"name", layer.name},
                      {"kind", layer.kind},
                      {"shape", {shape.channels, shape.height, shape.width}},
                      {"parameters", count}});
  }
  return layers;
}

Json DescribeHeads(const Graph& graph) {
  Json heads = Json::array();
  for (const HeadLevel& level : graph.head) {
    Json anchors = Json::array();
    for (const Anchor& anchor : level.anchors)
      anchors.push_back({Brief(anchor.width), Brief(anchor.height)});
    heads.push_back({{"stride", level.stride},
                     {"anchors", anchors},
                     {"reach", level.Reach()},
                     {"power", level.Power()}});
  }
  return heads;
}

int RunInfo(const InfoArguments& arguments) {
  const Model model = arguments.model.Load();
  const cv::Size size = arguments.size.Or(model.input_size);
  const Json layers = DescribeLayers(model.graph, size);
  const double gigaflops = CountGigaflops(model.graph, size.height, size.width);
  if (arguments.json) {
    PrintJson({{"architecture", model.architecture},
               {"parameters", CountParameters(model.graph)},
               {"gflops", gigaflops},
               {"classes", model.class_names},
               {"imgsz", model.input_size},
               {"confidence", Brief(model.confidence)},
               {"iou", Brief(model.nms_iou)},
               {"equalize", model.equalize},
               {"precision", model.graph.IsQuantized() ? "int8" : "fp32"},
               {"heads", DescribeHeads(model.graph)},
               {"layers", layers}});
    return kSuccess;
  }

  constexpr std::string_view kRow = "{:>3}  {:<24} {:<9} {:>14} {:>11}\n";
  std::string text = fmt::format(kRow, "#", "layer", "kind", "output", "parameters");
  for (size_t index = 0; index < layers.size(); ++index) {
    const Json& layer = layers[index];
    text +=
        fmt::format(kRow, index, layer["name"].get<std::string>(), layer["kind"].get<std::string>(),
                    fmt::format("{}", fmt::join(layer["shape"].get<std::vector<int>>(), "x")),
                    layer["parameters"].get<int64_t>());
  }
  for (const HeadLevel& level : model.graph.head) {
    text += fmt::format("     head at stride {}, {}", level.stride,
                        level.anchor_free ? "anchor-free, in units of" : "anchors");
    for (const Anchor& anchor : level.anchors)
      text += fmt::format(" {:.0f}x{:.0f}", anchor.width, anchor.height);
    text += '\n';
  }
  text += fmt::format(
      "\n{}: {} parameters, {:.2f} GFLOPs at {}x{}\nclasses: {}\nconfidence {:.3f}, IoU {:.2f}\n",
      model.architecture, CountParameters(model.graph), gigaflops, size.width, size.height,
      fmt::join(model.class_names, ", "), model.confidence, model.nms_iou);
  if (model.equalize) text += "equalises each photo's histogram first\n";
  if (model.graph.IsQuantized()) text += "quantised to INT8\n";
  PrintResult(text);
  return kSuccess;
}

}  // namespace

Action DefineInfo(CLI::App& command) {
  const auto arguments = std::make_shared<InfoArguments>();
  arguments->model.AddTo(command, "model");
  arguments->size.AddTo(command, "Input side, or height and width; by default the model's");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunInfo(*arguments); };
}

}  // namespace pomona
