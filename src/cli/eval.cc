#include "cli/eval.h"

#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "core/error.h"
#include "core/text.h"
#include "evaluate/evaluate.h"
#include "interchange/load_model.h"

namespace pomona {
namespace {

// A class with no labels has no AP: 0 would read as failure.
Json ToJson(const Accuracy& accuracy) {
  const Counts& counts = accuracy.counts;
  return {{"ap50", counts.labels > 0 ? Json(accuracy.ap50) : Json()},
          {"ap", counts.labels > 0 ? Json(accuracy.ap) : Json()},
          {"precision", counts.Precision()},
          {"recall", counts.Recall()},
          {"f1", counts.F1()},
          {"fdr", counts.FalseDetectionRate()},
          {"ldr", counts.LeakRate()},
          {"labels", counts.labels},
          {"detections", counts.detections}};
}

Json ToJson(const Evaluation& evaluation, const std::vector<std::string>& class_names) {
  Json json = ToJson(evaluation.metrics.overall);
  json["confidence"] = Brief(evaluation.confidence);
  json["images"] = evaluation.images;
  json["skipped"] = evaluation.failures.size();
  for (size_t id = 0; id < class_names.size(); ++id) {
    json["by_class"][class_names[id]] = ToJson(evaluation.metrics.by_class[id]);
  }
  return json;
}

std::string Table(const Evaluation& evaluation, const std::vector<std::string>& class_names) {
  constexpr std::string_view kRow = "{:<16} {:>7} {:>10} {:>7} {:>7} {:>7} {:>8}\n";
  const auto row = [&](std::string_view name, const Accuracy& accuracy) {
    const Counts& counts = accuracy.counts;
    const auto percent = [&](double share) {
      return counts.labels > 0 ? fmt::format("{:.1f}", 100 * share) : "-";
    };
    return fmt::format(kRow, name, counts.labels, percent(counts.Precision()),
                       percent(counts.Recall()), percent(counts.F1()), percent(accuracy.ap50),
                       percent(accuracy.ap));
  };
  std::string text =
      fmt::format(kRow, "class", "labels", "precision", "recall", "F1", "AP50", "AP50:95");
  text += row("all", evaluation.metrics.overall);
  for (size_t id = 0; id < class_names.size(); ++id)
    text += row(class_names[id], evaluation.metrics.by_class[id]);
  return text +
         fmt::format("In percent, on {}. Precision, recall and F1 are at confidence {:.3f}.\n",
                     Counted(evaluation.images, "photo"), evaluation.confidence);
}

}  // namespace

int RunEval(const EvalArguments& arguments) {
  const Model model = LoadModel(arguments.detector.model);
  const Split split = LoadSplit(arguments.data, arguments.split);
  std::ranges::for_each(split.warnings, PrintWarning);
  const DetectOptions options = arguments.detector.OptionsFor(model);
  const Evaluation evaluation = NamingFile(
      arguments.data, [&] { return Evaluate(model, split, options, arguments.threads); });
  std::ranges::for_each(evaluation.failures, PrintError);
  if (evaluation.metrics.overall.counts.labels == 0) {
    throw Error("{}: '{}' has no readable photo with a labelled fruit", arguments.data,
                arguments.split);
  }
  if (arguments.json) {
    PrintJson(ToJson(evaluation, split.class_names));
  } else {
    PrintResult(Table(evaluation, split.class_names));
  }
  return evaluation.failures.empty() ? kSuccess : kFailure;
}

Action DefineEval(CLI::App& command) {
  const auto arguments = std::make_shared<EvalArguments>();
  command.add_option("--data", arguments->data, "The dataset's data.yaml")->required();
  command.add_option("--split", arguments->split, "Which of its splits to score")
      ->capture_default_str();
  arguments->detector.AddTo(command);
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunEval(*arguments); };
}

}  // namespace pomona
