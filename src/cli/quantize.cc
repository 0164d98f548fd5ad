#include "cli/quantize.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "core/error.h"
#include "interchange/load_model.h"
#include "model/model_file.h"

namespace pomona {
namespace {

struct QuantizeArguments {
  std::string model;
  std::string data;
  QuantizeOptions options;
  OutputFile out;
  bool json = false;
};

int RunQuantize(QuantizeArguments arguments) {
  arguments.out.Check(".safetensors");
  const Model model = LoadModel(arguments.model);
  if (fs::exists(arguments.out.path) &&
      fs::equivalent(arguments.out.path, ModelFileOf(arguments.model))) {
    throw UsageError(
        "--out is the float model itself, which training and export need; choose another name");
  }
  arguments.options.data = arguments.data;
  const QuantizeSummary summary = QuantizeAndCheck(model, arguments.options);
  std::ranges::for_each(summary.warnings, PrintWarning);
  std::ranges::for_each(summary.failures, PrintError);
  SaveModel(arguments.out.path, summary.model);
  if (arguments.json) {
    PrintJson(ToJson(summary, arguments.out.path));
  } else {
    PrintResult(fmt::format("{}: {}\n", arguments.out.path, Describe(summary)));
  }
  if (!summary.keeps_accuracy) {
    PrintWarning(fmt::format(
        "even the most careful attempt loses more than {} points of AP50:95; try more --photos",
        arguments.options.max_loss));
  }
  return summary.failures.empty() ? kSuccess : kFailure;
}

}  // namespace

std::string Describe(const QuantizeSummary& summary) {
  const Standing& before = summary.before;
  const Standing& after = summary.after;
  return fmt::format(
      "AP50 {:.1f} to {:.1f}, AP50:95 {:.1f} to {:.1f}, {:.1f} ms to {:.1f} ms a photo",
      100 * before.ap50, 100 * after.ap50, 100 * before.ap, 100 * after.ap, before.milliseconds,
      after.milliseconds);
}

Json ToJson(const QuantizeSummary& summary, const fs::path& file) {
  const auto figures = [](const Standing& standing) -> Json {
    return {{"ap50", standing.ap50}, {"ap", standing.ap}, {"ms", standing.milliseconds}};
  };
  return {{"model", file.empty() ? Json() : Json(file.string())},
          {"before", figures(summary.before)},
          {"after", figures(summary.after)},
          {"keeps_accuracy", summary.keeps_accuracy}};
}

Action DefineQuantize(CLI::App& command) {
  const auto arguments = std::make_shared<QuantizeArguments>();
  command.add_option("--model", arguments->model, "A Pomona model or a YOLOv5 .pt")->required();
  AddDataOption(command, arguments->data);
  arguments->out.AddTo(command, "The .safetensors file to write");
  command.add_option("--photos", arguments->options.photos, "Training photos to calibrate on")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command
      .add_option("--max-loss", arguments->options.max_loss,
                  "Points of AP50:95 that it may lose before it tries a slower, more careful way")
      ->check(CLI::Range(0., 100.))
      ->capture_default_str();
  AddThreadsOption(command, arguments->options.threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunQuantize(*arguments); };
}

}  // namespace pomona
