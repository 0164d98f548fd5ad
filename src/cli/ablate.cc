#include <nlohmann/json.hpp>

#include "cli/train.h"
#include "core/error.h"
#include "study/ablation_report.h"

namespace pomona {
namespace {

struct AblateArguments {
  std::string study;
  std::optional<int> seeds;
  Settings training;
  std::string split = "val";
  std::string out;
  std::string resume;
  bool json = false;
};

AblationOptions OptionsOf(const AblateArguments& arguments) {
  AblationOptions options =
      arguments.resume.empty() ? AblationOptions{} : ReadAblationOptions(arguments.resume);
  if (!arguments.study.empty()) options.study = arguments.study;
  if (options.study.empty()) throw UsageError("--study is required");
  options.seeds = arguments.seeds.value_or(options.seeds);
  for (const auto& [name, value] : arguments.training) options.training[name] = value;
  return options;
}

Json ToJson(const AblationRow& row, const AblationRow& baseline) {
  Json json{{"name", row.variant.name},         {"architecture", row.variant.architecture},
            {"box_loss", row.variant.box_loss}, {"parameters", row.parameters},
            {"gflops", row.gigaflops},          {"seeds", row.by_seed.size()}};
  for (const Figure& figure : kFigures) {
    const std::string key(figure.key);
    const Spread spread = SpreadOf(row.Values(figure));
    json[key] = spread.mean;
    json[key + "_std"] = OrNull(spread.deviation);
    json[key + "_gain"] = SpreadOf(row.Gains(figure, baseline)).mean;
    json[key + "_by_seed"] = row.Values(figure);
  }
  return json;
}

int RunAblate(const AblateArguments& arguments) {
  const AblationOptions options = OptionsOf(arguments);
  const TrainOptions training = OptionsFrom(options.training);
  TestSet set(LoadSplit(training.data, arguments.split), {}, training.threads,
              /*estimate_light=*/false);

  std::optional<ProgressBar> progress(std::in_place);
  const auto announce = [&](const Variant& variant, int seed, int run, int run_count) {
    progress.emplace();  // in the same place, so the observer's reference holds
    PrintNote(fmt::format("\nRun {} of {}: {}, seed {}", run, run_count, variant.name, seed));
  };
  const Ablation ablation =
      RunAblation(options, arguments.resume.empty() ? arguments.out : arguments.resume, announce,
                  ConsoleObserver(*progress));

  PrintNote("\nScoring every run");
  const std::vector<AblationRow> rows = ScoreAblation(ablation, set);
  std::ranges::for_each(set.Failures(), PrintError);
  if (arguments.json) {
    Json json{{"study", options.study}, {"out", ablation.folder}, {"split", set.Labels().name}};
    for (const AblationRow& row : rows) json["rows"].push_back(ToJson(row, rows[0]));
    PrintJson(json);
  } else {
    for (const Table& table : AblationTables(rows, set.Labels()))
      PrintResult(fmt::format("{}\n{}\n", table.title, ToText(table)));
  }
  AnnounceReport(WriteAblationReport(rows, set.Labels(), options, ablation.folder));
  return ablation.unreadable_photos == 0 && set.Failures().empty() ? kSuccess : kFailure;
}

}  // namespace

Action DefineAblate(CLI::App& command) {
  const auto arguments = std::make_shared<AblateArguments>();
  command.add_option("--study", arguments->study, "Whose study to repeat")
      ->check(CLI::IsMember({"cfruit", "persimmon"}));
  command.add_option("--seeds", arguments->seeds, "Runs of each variant; by default 3")
      ->check(CLI::Range(1, 100));
  command.add_option("--split", arguments->split, "The split to score on")->capture_default_str();
  CLI::Option* out = command.add_option(
      "--out", arguments->out,
      "A new folder, or one with the same study to carry on; by default under runs/ablate");
  command
      .add_option("--resume", arguments->resume,
                  "Carry on the study in this folder, with its options")
      ->excludes(out);
  AddJsonFlag(command, arguments->json);
  AddTrainingOptions(command, arguments->training);
  command.get_option("--arch")->description(
      "Gives only the size, such as cfruit-s; by default that of --weights, or n");
  return [arguments] { return RunAblate(*arguments); };
}

}  // namespace pomona
