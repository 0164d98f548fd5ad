#include "cli/train.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/quantize.h"
#include "cli/stop_request.h"
#include "core/error.h"
#include "core/text.h"
#include "interchange/load_model.h"
#include "model/model_file.h"
#include "study/training_report.h"

namespace pomona {
namespace {

TrainSummary TrainOrResume(const TrainArguments& arguments) {
  ProgressBar progress;
  TrainObserver observer = ConsoleObserver(progress);
  std::optional<StopRequest> stop;  // until the first batch, there is nothing to finish
  observer.on_batch = [&, show = observer.on_batch](const TrainProgress& now) {
    if (!stop) stop.emplace();
    if (StopRequest::HasCome())
      throw Error("stopped in epoch {}; `train --resume {}` carries on from its start", now.epoch,
                  now.folder.string());
    show(now);
  };
  if (!arguments.resume) return Train(OptionsFrom(arguments.settings), arguments.out, observer);
  return Resume(*arguments.resume, arguments.settings, observer);
}

// Writes the INT8 model beside the float one, if it keeps its accuracy.
Json QuantizeBest(const TrainSummary& run, bool json) try {
  const fs::path file = run.folder / kInt8ModelName;
  PrintNote("quantising to INT8; --quantize false skips this");
  const QuantizeSummary summary =
      QuantizeAndCheck(LoadModel(run.folder / kBestModelName),
                       {.data = run.options.data, .threads = run.options.threads});
  if (!summary.keeps_accuracy) {
    PrintWarning(
        fmt::format("no INT8 model, as it loses too much: {}; `pomona quantize` writes it anyway",
                    Describe(summary)));
    return ToJson(summary, {});
  }
  SaveModel(file, summary.model);
  if (!json) PrintResult(fmt::format("{}: {}\n", file.string(), Describe(summary)));
  return ToJson(summary, file);
} catch (const std::exception& error) {  // the training itself has succeeded
  PrintWarning(fmt::format("no INT8 model: {}", error.what()));
  return {};
}

}  // namespace

TrainObserver ConsoleObserver(ProgressBar& progress) {
  return {
      .on_note = PrintNote,
      .on_warning = PrintWarning,
      .on_batch =
          [&](const TrainProgress& now) {
            progress.Update(now.done,
                            fmt::format("epoch {}  loss {:.4f}", now.epoch, now.losses.Total()));
          },
      .on_epoch =
          [](const EpochRecord& record) {
            PrintNote(fmt::format(
                "epoch {:3}  loss {:.4f}  val {:.4f}  P {:4.1f}  R {:4.1f}  AP50 {:4.1f}  AP50:95 "
                "{:4.1f}",
                record.epoch, record.train.Total(), record.val.Total(), 100 * record.precision,
                100 * record.recall, 100 * record.ap50, 100 * record.ap));
          }};
}

void AddTrainingOptions(CLI::App& command, Settings& given) {
  const Settings defaults = SettingsOf({});
  ForEachOption(
      [&]<typename Value, typename Owner>(const OptionInfo& info, Value Owner::* /*field*/) {
        const std::string name(info.name);
        command
            .add_option_function<std::string>(
                "--" + name, [&given, name](const std::string& text) { given[name] = text; },
                std::string(info.help))
            ->type_name(CLI::detail::type_name<Value>())
            ->default_str(defaults.at(name))
            ->group(std::string(info.group));
      });
  command.callback([&given] {
    if (given.contains("epochs") && given.contains("minutes"))
      throw UsageError("give --epochs or --minutes, not both");
  });
}

int RunTrain(const TrainArguments& arguments) {
  const Stopwatch stopwatch;
  const TrainSummary summary = TrainOrResume(arguments);
  if (summary.ranks > 1)
    PrintNote(fmt::format("rank {} ends with weights {}", summary.rank, summary.weights_checksum));
  if (summary.rank > 0) return kSuccess;
  const EpochRecord& best = BestEpoch(summary.history);
  const std::string model = summary.folder / kBestModelName;
  const double seconds = stopwatch.Seconds();
  if (!arguments.json) {
    PrintResult(fmt::format("{}: AP50 {:.1f}, AP50:95 {:.1f}, from epoch {} of {}{}\n", model,
                            100 * best.ap50, 100 * best.ap, best.epoch, summary.history.size(),
                            summary.stopped_early ? " (stopped early)" : ""));
  }
  // Ctrl-C may have come during the last validation.
  const Json int8 = arguments.quantize && !StopRequest::HasCome()
                        ? QuantizeBest(summary, arguments.json)
                        : Json();
  if (arguments.json) {
    PrintJson({{"out", summary.folder.string()},
               {"model", model},
               {"epochs", summary.history.size()},
               {"stopped_early", summary.stopped_early},
               {"best_epoch", best.epoch},
               {"ap50", best.ap50},
               {"ap", best.ap},
               {"precision", best.precision},
               {"recall", best.recall},
               {"f1", best.f1},
               {"confidence", Brief(static_cast<float>(best.confidence))},
               {"skipped", summary.unreadable_photos},
               {"int8", int8},
               {"seconds", seconds}});
  }
  if (arguments.report) AnnounceReport(WriteTrainingReport(summary));
  if (summary.unreadable_photos == 0) return kSuccess;
  PrintError(fmt::format("trained without {}, named above",
                         Counted(summary.unreadable_photos, "unreadable photo")));
  return kFailure;
}

Action DefineTrain(CLI::App& command) {
  const auto arguments = std::make_shared<TrainArguments>();
  CLI::Option* out = command.add_option("--out", arguments->out,
                                        "A new folder for the run; by default under runs/train");
  command.add_option("--resume", arguments->resume, "Carry on the run in this folder")
      ->excludes(out);
  command.add_option("--report", arguments->report, "End by writing report.html")
      ->default_str("true");
  command
      .add_option("--quantize", arguments->quantize,
                  "End by writing best-int8.safetensors, if it keeps its accuracy")
      ->default_str("true");
  AddJsonFlag(command, arguments->json);
  AddTrainingOptions(command, arguments->settings);
  return [arguments] { return RunTrain(*arguments); };
}

}  // namespace pomona
