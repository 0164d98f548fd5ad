#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/arithmetic.h"
#include "dataset/orchard.h"
#include "detect/first_pass.h"
#include "engine/ceiling.h"
#include "engine/engine.h"
#include "model/model_file.h"
#include "quantize/quantizer.h"

namespace pomona {
namespace {

constexpr int kWarmupRuns = 5;

struct BenchArguments {
  ModelChoice model;
  SizeChoice size;
  int threads = 0;
  int runs = 50;
  std::string isa = "auto";
  DeviceChoice device;
  bool steps = false;
  bool json = false;
};

// A float model is quantised on the spot, which is good for timing only.
Model LoadAsAsked(const BenchArguments& arguments) {
  Model model = arguments.model.Load();
  if (arguments.device.precision != "int8" || model.graph.IsQuantized()) return model;
  std::vector<Image> pictures(8);
  for (int seed = 0; Image& picture : pictures) picture = RenderOrchard({320, 320}, seed++).image;
  return Quantizer(model, pictures, arguments.threads).Quantize();
}

// "byte_conv 3/2 64>128"
std::string StepName(const Graph& graph, int index) {
  const Node& node = graph.nodes[index];
  if (node.stride == 0) return std::string(NameOf(node.op));
  return fmt::format("{} {}/{} {}>{}", NameOf(node.op), node.kernel, node.stride,
                     graph.nodes[node.inputs[0]].channels, node.channels);
}

// The steps, summed by the layer that they belong to, or each by itself.
Json ProfileLayers(const Engine& engine, const Kernels& kernels, const Image& input,
                   const BenchArguments& arguments) {
  const Graph& graph = engine.Network();
  const std::vector<Shape> shapes = InferShapes(graph, input.rows, input.cols);
  const double ceiling = MeasureCeiling(kernels, graph.IsQuantized(), arguments.threads);
  Json rows = Json::array();
  for (const auto& [node, milliseconds] :
       engine.Profile(input, arguments.threads, std::min(arguments.runs, 15))) {
    const auto layer = std::ranges::lower_bound(graph.layers, node, {}, &Layer::output);
    std::string name = layer == graph.layers.end() ? "head" : layer->name;
    if (arguments.steps) name = fmt::format("{} {}", name, StepName(graph, node));
    if (arguments.steps || rows.empty() || rows.back()["name"] != name)
      rows.push_back({{"name", name}, {"ms", 0.0}, {"gop", 0.0}});
    Json& row = rows.back();
    row["ms"] = row["ms"].get<double>() + milliseconds;
    row["gop"] = row["gop"].get<double>() + CountGigaflops(graph, shapes, node);
    row["of_ceiling"] = 1000 * row["gop"].get<double>() / row["ms"].get<double>() / ceiling;
  }
  return {{"ceiling_gops", ceiling}, {"layers", rows}};
}

std::string LayerTable(const Json& profile) {
  std::string text = fmt::format("{:<56} {:>8} {:>7} {:>8}\n", "layer", "ms", "GOP", "ceiling");
  for (const Json& row : profile["layers"]) {
    text += fmt::format("{:<56} {:8.3f} {:7.3f} {:7.0f}%\n", row["name"].get<std::string>(),
                        row["ms"].get<double>(), row["gop"].get<double>(),
                        100 * row["of_ceiling"].get<double>());
  }
  return text + fmt::format(
                    "The ceiling is {:.0f} GOP/s. Winograd's method can pass it, as GOP counts "
                    "direct convolution.\n\n",
                    profile["ceiling_gops"].get<double>());
}

int RunBench(const BenchArguments& arguments) {
  const Model model = LoadAsAsked(arguments);
  const cv::Size size = arguments.size.Or(model.input_size);
  const double gigaflops = CountGigaflops(model.graph, size.height, size.width);
  const Kernels kernels = FindKernels(arguments.isa);
  std::shared_ptr<const Backend> backend = arguments.device.Open(model);
  const std::string_view hardware =
      backend ? std::string_view(arguments.device.device) : kernels.name;
  const auto engine = backend ? nullptr : std::make_shared<Engine>(model, EngineOptions{kernels});
  if (engine) backend = engine;
  const Pipeline pipeline(model,
                          {.input_size = std::max(size.width, size.height), .backend = backend});
  const int threads = ResolveThreadCount(arguments.threads);
  const std::unique_ptr<Runner> runner = pipeline.MakeRunner(threads);
  const Image photo = RenderOrchard(size, /*seed=*/0).image;
  const Image input = pipeline.Prepare(photo).input;

  std::vector<double> network_times;
  std::vector<double> total_times;
  for (int run = -kWarmupRuns; run < arguments.runs; ++run) {
    FirstPassWatcher timer(*runner,
                           [&](std::span<const FeatureMap> /*outputs*/, double milliseconds) {
                             if (run >= 0) network_times.push_back(milliseconds);
                           });
    const Stopwatch total;
    pipeline.Detect(photo, timer);
    if (run >= 0) total_times.push_back(total.Milliseconds());
  }

  const double network_ms = Median(network_times);
  const double total_ms = Median(total_times);
  const Json profile = engine ? ProfileLayers(*engine, kernels, input, arguments) : Json::object();
  const std::string precision =
      model.graph.IsQuantized() ? "int8" : (arguments.device.precision == "fp16" ? "fp16" : "fp32");
  if (arguments.json) {
    Json result({{"architecture", model.architecture},
                 {"network_ms", network_ms},
                 {"total_ms", total_ms},
                 {"gflops", gigaflops},
                 {"height", size.height},
                 {"width", size.width},
                 {"threads", threads},
                 {"isa", hardware},
                 {"precision", precision},
                 {"runs", arguments.runs}});
    result.update(profile);
    PrintJson(result);
  } else {
    if (engine) PrintResult(LayerTable(profile));
    PrintResult(
        fmt::format("{} at {}x{}, {}, {}, {} threads: network {:.2f} ms, with boxes {:.2f} ms "
                    "({:.1f} frames/s)\n",
                    model.architecture, size.width, size.height, precision, hardware, threads,
                    network_ms, total_ms, 1000 / total_ms));
  }
  return kSuccess;
}

}  // namespace

Action DefineBench(CLI::App& command) {
  const auto arguments = std::make_shared<BenchArguments>();
  arguments->model.AddTo(command, "--model");
  arguments->size.AddTo(command, "Input side, or height and width; by default the model's");
  AddThreadsOption(command, arguments->threads);
  arguments->device.AddTo(command);
  command.add_option("--runs", arguments->runs, "Timed runs, of which the median is shown")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  command.add_option(
      "--isa", arguments->isa,
      "Instruction set: auto, avx512-vnni, avx512, avx2-vnni, avx2, neon-dot, neon or portable");
  command.add_flag("--steps", arguments->steps,
                   "Show each of the engine's steps, and not only the layers");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunBench(*arguments); };
}

}  // namespace pomona
