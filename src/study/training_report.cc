#include "study/training_report.h"

#include <fmt/format.h>

#include <functional>

#include "interchange/load_model.h"
#include "report/evaluation_report.h"

namespace pomona {
namespace {

void AddCurves(const std::vector<EpochRecord>& history, Page& page) {
  const auto series = [&](const char* name, const auto& value_of) {
    Series line{name};
    for (const EpochRecord& record : history)
      line.points.emplace_back(record.epoch, std::invoke(value_of, record));
    return line;
  };
  page.AddHeading("Training");
  page.Add(
      Plot{"loss",
           "The whole loss. Training pictures are augmented, so theirs may be the higher.",
           Plot::Kind::kFalling,
           "Epoch",
           "Loss",
           {series("training", [](const EpochRecord& record) { return record.train.Total(); }),
            series("validation", [](const EpochRecord& record) { return record.val.Total(); })}});
  page.Add(
      Plot{"accuracy",
           "Accuracy on the validation photos.",
           Plot::Kind::kRising,
           "Epoch",
           "Share",
           {series("AP50", &EpochRecord::ap50), series("AP50:95", &EpochRecord::ap),
            series("precision", &EpochRecord::precision), series("recall", &EpochRecord::recall)}});
  page.Add(
      Plot{"loss-parts",
           "The parts of the validation loss.",
           Plot::Kind::kFalling,
           "Epoch",
           "Loss",
           {series("box", [](const EpochRecord& record) { return record.val.box; }),
            series("objectness", [](const EpochRecord& record) { return record.val.objectness; }),
            series("class", [](const EpochRecord& record) { return record.val.classes; })}});
}

}  // namespace

fs::path WriteTrainingReport(const TrainSummary& summary) {
  const TrainOptions& options = summary.options;
  TestSet set(LoadSplit(options.data, "val"), {}, options.threads);
  const AssessOptions assess{.threads = options.threads};
  const Assessment assessment =
      Assess(set.Run(LoadModel(summary.folder / kBestModelName), {}), set, assess);

  Page page(summary.folder, "Training of " + options.arch);
  page.AddParagraph(fmt::format(
      "The model is from epoch {} of {}, with the {} loss at --imgsz {}; args.yaml has every "
      "option. Its epoch and confidence were chosen on the validation photos, so the figures for "
      "those are slightly optimistic.",
      BestEpoch(summary.history).epoch, summary.history.size(), options.box_loss, options.imgsz));
  AddCurves(summary.history, page);
  AddEvaluation({&assessment, 1}, set, assess, page);
  return page.Write();
}

}  // namespace pomona
