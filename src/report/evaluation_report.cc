#include "report/evaluation_report.h"

#include <fmt/format.h>

#include "report/evaluation_tables.h"
#include "report/gallery.h"

namespace pomona {
namespace {

Plot CurvePlot(std::span<const Assessment> assessments, const Split& split) {
  Plot plot = PrecisionRecallPlot("Precision against recall at IoU 0.5, with each curve's AP50.");
  const bool by_class = assessments.size() == 1 && split.class_names.size() > 1;
  for (const Assessment& one : assessments) {
    plot.series.push_back(SeriesOf(by_class ? "all classes" : one.detector.name,
                                   one.metrics.overall.curve, one.metrics.overall.ap50));
  }
  for (size_t id = 0; by_class && id < split.class_names.size() && plot.series.size() < 12; ++id) {
    const Accuracy& accuracy = assessments.front().metrics.by_class[id];
    if (accuracy.counts.labels > 0)
      plot.series.push_back(SeriesOf(split.class_names[id], accuracy.curve, accuracy.ap50));
  }
  return plot;
}

Plot ConfidencePlot(std::span<const Assessment> assessments) {
  const bool alone = assessments.size() == 1;
  Plot plot{"confidence", "What each confidence threshold would give.", Plot::Kind::kShares,
            "Confidence", alone ? "Share" : "F1"};
  const auto add = [&](const std::string& name, const Assessment& one,
                       double (Counts::*figure)() const) {
    Series& series = plot.series.emplace_back(Series{name});
    for (int step = 0; step <= Assessment::kSweepSteps; step += 5) {
      if (step > 0 && one.sweep[step].detections == 0) break;
      series.points.emplace_back(Share(step, Assessment::kSweepSteps), (one.sweep[step].*figure)());
    }
  };
  for (const Assessment& one : assessments) add(alone ? "F1" : one.detector.name, one, &Counts::F1);
  if (alone) {
    add("precision", assessments.front(), &Counts::Precision);
    add("recall", assessments.front(), &Counts::Recall);
  }
  return plot;
}

}  // namespace

Plot PrecisionRecallPlot(std::string caption) {
  return {"precision-recall", std::move(caption), Plot::Kind::kShares, "Recall", "Precision"};
}

Series SeriesOf(const std::string& name, const PrecisionCurve& curve, double ap50) {
  Series series{fmt::format("{} ({})", name, Percent(ap50))};
  for (int point = 0; point < std::ssize(curve); ++point)
    series.points.emplace_back(Share(point, std::ssize(curve) - 1), curve[point]);
  return series;
}

void AddEvaluation(std::span<const Assessment> assessments, const TestSet& set,
                   const AssessOptions& options, Page& page) {
  const Split& split = set.Labels();
  page.AddHeading(fmt::format("Accuracy on '{}'", split.name));
  for (const std::string& failure : set.Failures()) page.AddParagraph("Left out: " + failure);
  page.Add(MainTable(assessments, split));
  page.Add(CurvePlot(assessments, split));
  page.Add(ConfidencePlot(assessments));
  page.AddHeading("In detail");
  for (const Table& table : DetailTables(assessments, split, options)) page.Add(table);
  AddGallery(assessments, set, page);
}

}  // namespace pomona
