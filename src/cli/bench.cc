#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/arithmetic.h"
#include "dataset/orchard.h"
#include "engine/engine.h"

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
  bool json = false;
};

int RunBench(const BenchArguments& arguments) {
  const Model model = arguments.model.Load();
  const cv::Size size = arguments.size.Or(model.input_size);
  const double gigaflops = CountGigaflops(model.graph, size.height, size.width);
  const Kernels kernels = FindKernels(arguments.isa);
  std::shared_ptr<const Backend> backend = arguments.device.Open(model);
  const std::string_view hardware =
      backend ? std::string_view(arguments.device.device) : kernels.name;
  if (!backend) backend = std::make_shared<Engine>(model, EngineOptions{kernels});
  const Detector detector(model,
                          {.input_size = std::max(size.width, size.height), .backend = backend});
  const int threads = ResolveThreadCount(arguments.threads);
  const std::unique_ptr<Runner> runner = detector.MakeRunner(threads);
  const Image photo = RenderOrchard(size, /*seed=*/0).image;

  std::vector<double> network_times;
  std::vector<double> total_times;
  for (int run = -kWarmupRuns; run < arguments.runs; ++run) {
    const Stopwatch total;
    const Letterbox letterbox = detector.Prepare(photo);
    const Stopwatch network;
    const std::span<const FeatureMap> outputs = runner->Run(letterbox.input);
    const double network_ms = network.Milliseconds();
    detector.Interpret(outputs, letterbox);
    if (run < 0) continue;
    network_times.push_back(network_ms);
    total_times.push_back(total.Milliseconds());
  }

  const double network_ms = Median(network_times);
  const double total_ms = Median(total_times);
  if (arguments.json) {
    PrintJson({{"architecture", model.architecture},
               {"network_ms", network_ms},
               {"total_ms", total_ms},
               {"gflops", gigaflops},
               {"height", size.height},
               {"width", size.width},
               {"threads", threads},
               {"isa", hardware},
               {"precision", arguments.device.precision},
               {"runs", arguments.runs}});
  } else {
    PrintResult(fmt::format(
        "{} at {}x{}, {}, {} threads: network {:.2f} ms, with boxes {:.2f} ms ({:.1f} frames/s)\n",
        model.architecture, size.width, size.height, hardware, threads, network_ms, total_ms,
        1000 / total_ms));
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
  command.add_option("--isa", arguments->isa,
                     "Instruction set: auto, avx512, avx2, neon or portable");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunBench(*arguments); };
}

}  // namespace pomona
