#include "cli/eval.h"

#include <nlohmann/json.hpp>

#include "cli/eval_json.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "evaluate/saved_predictions.h"
#include "interchange/load_model.h"
#include "report/evaluation_report.h"
#include "report/evaluation_tables.h"

namespace pomona {
namespace {

// The models first, and then the saved predictions.
std::vector<Predictions> GatherPredictions(const EvalArguments& arguments, TestSet& set) {
  std::vector<std::string> files = arguments.models;
  files.append_range(arguments.predictions);
  const std::vector<std::string> names = ShortNames(files);
  std::vector<Predictions> all;
  for (const std::string& file : arguments.models) {
    const Model model = LoadModel(file);
    DetectOptions options = arguments.detect;
    options.backend = arguments.device.Open(model);
    all.push_back(NamingFile(file, [&] { return set.Run(model, options); }));
    all.back().name = names[all.size() - 1];
    all.back().file_bytes = fs::file_size(ModelFileOf(file));
    if (files.size() > 1) all.back().milliseconds = set.Time(model, options);
  }
  if (all.empty()) set.Measure();
  for (const std::string& file : arguments.predictions) {
    std::vector<std::string> warnings;
    Predictions& saved = all.emplace_back(ReadPredictions(file, set, warnings));
    std::ranges::for_each(warnings, PrintWarning);
    if (saved.name.empty()) saved.name = names[all.size() - 1];
    if (arguments.detect.confidence) saved.confidence = arguments.detect.confidence;
  }
  for (size_t index = 0; index < arguments.names.size(); ++index)
    all[index].name = arguments.names[index];
  return all;
}

void Validate(const EvalArguments& arguments) {
  const auto count = std::ssize(arguments.models) + std::ssize(arguments.predictions);
  if (count == 0) throw UsageError("--model or --predictions is required");
  if (!arguments.names.empty() && std::ssize(arguments.names) != count) {
    throw UsageError("--names has {} for {}", Counted(std::ssize(arguments.names), "name"),
                     Counted(count, "detector"));
  }
  const auto [medium, large] = arguments.assess.size_limits;
  if (!(medium > 0 && large > medium))
    throw UsageError("--sizes takes two rising numbers above 0, such as 32,96");
}

}  // namespace

int RunEval(const EvalArguments& arguments) {
  Validate(arguments);
  TestSet set(LoadSplit(arguments.data, arguments.split), arguments.tags, arguments.assess.threads,
              /*estimate_light=*/!arguments.brief);
  const Split& split = set.Labels();
  std::ranges::for_each(split.warnings, PrintWarning);
  const fs::path folder =
      arguments.out.empty() ? fs::path() : CreateRunFolder(arguments.out, "eval");
  std::vector<Predictions> predictions = GatherPredictions(arguments, set);
  std::ranges::for_each(set.Failures(), PrintError);
  std::vector<Assessment> assessments;
  for (Predictions& one : predictions) {
    assessments.push_back(
        NamingFile(arguments.data, [&] { return Assess(std::move(one), set, arguments.assess); }));
  }

  const Json json = EvaluationJson(assessments, set);
  if (arguments.json) {
    PrintJson(json);
  } else {
    PrintResult(ToText(MainTable(assessments, split)));
  }
  WriteReportUnlessFiltering(folder, arguments.json, "eval", [&](const fs::path& place) {
    WriteFile(place / "metrics.json",
              json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
    Page page(place, assessments.size() > 1 ? "Comparison of detectors"
                                            : "Evaluation of " + assessments[0].detector.name);
    AddEvaluation(assessments, set, arguments.assess, page);
    return page.Write();
  });
  return set.Failures().empty() ? kSuccess : kFailure;
}

Action DefineEval(CLI::App& command) {
  const auto arguments = std::make_shared<EvalArguments>();
  AddDataOption(command, arguments->data);
  command.add_option("--split", arguments->split,
                     "Which split to score; by default val, or all of a dataset that has none");
  command.add_option("--model", arguments->models,
                     "A Pomona model or a YOLOv5 .pt; give several to compare them");
  command.add_option("--predictions", arguments->predictions,
                     "What other detectors saved: JSON lines as from `detect`, COCO results, or a "
                     "folder of YOLO rows with scores");
  command
      .add_option("--names", arguments->names,
                  "For the tables, with commas between: the models', then the predictions'")
      ->delimiter(',');
  AddDetectOptions(command, arguments->detect);
  AddTileOption(command, arguments->detect);
  arguments->device.AddTo(command);
  command.add_option("--tags", arguments->tags,
                     "A CSV file: a column of photos, then one for each condition, such as light");
  command
      .add_option("--sizes", arguments->assess.size_limits,
                  "The sides in the photo at which medium and large fruit begin")
      ->delimiter(',')
      ->default_str("32,96");
  command
      .add_option("--bootstrap", arguments->assess.trials,
                  "Draws for the 95% intervals; 0 gives none")
      ->check(CLI::Range(0, 100000))
      ->capture_default_str();
  command
      .add_flag("--brief", arguments->brief,
                "Leave out what takes longest: the intervals and the estimate of the light")
      ->excludes("--bootstrap");
  AddOutOption(command, arguments->out, "the report");
  AddThreadsOption(command, arguments->assess.threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] {
    if (arguments->brief) arguments->assess.trials = 0;
    return RunEval(*arguments);
  };
}

}  // namespace pomona
