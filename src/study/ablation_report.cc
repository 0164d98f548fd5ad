#include "study/ablation_report.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "evaluate/assessment.h"
#include "interchange/load_model.h"
#include "model/shapes.h"
#include "report/evaluation_report.h"

namespace pomona {
namespace {

std::string SpreadText(std::span<const double> values, bool with_sign = false) {
  const Spread spread = SpreadOf(values);
  return fmt::format("{}{}{}", with_sign && spread.mean >= 0 ? "+" : "", Percent(spread.mean),
                     spread.deviation ? " ± " + Percent(*spread.deviation) : "");
}

Table FigureTable(std::string name, std::string title) {
  Table table{std::move(name), std::move(title), {"variant"}};
  for (const Figure& figure : kFigures) table.header.emplace_back(figure.title);
  return table;
}

Table ClassTable(std::span<const AblationRow> rows, const Split& split) {
  Table table{"ablation-classes", "AP50 by class", {"variant"}};
  table.header.append_range(split.class_names);
  for (const AblationRow& row : rows) {
    table.rows.push_back({row.variant.name});
    for (size_t id = 0; id < split.class_names.size(); ++id) {
      std::vector<double> values;
      for (const Metrics& metrics : row.by_seed) values.push_back(metrics.by_class[id].ap50);
      table.rows.back().push_back(row.by_seed[0].by_class[id].counts.labels > 0 ? SpreadText(values)
                                                                                : "-");
    }
  }
  return table;
}

Table RunTable(std::span<const AblationRow> rows, int first_seed) {
  Table table = FigureTable("ablation-runs", "Each run");
  table.header.insert(table.header.begin() + 1, {"architecture", "box loss", "seed"});
  table.text_columns = 3;
  for (const AblationRow& row : rows) {
    int seed = first_seed;
    for (const Metrics& metrics : row.by_seed) {
      table.rows.push_back({row.variant.name, row.variant.architecture, row.variant.box_loss,
                            std::to_string(seed++)});
      for (const Figure& figure : kFigures)
        table.rows.back().push_back(Percent(figure.of(metrics.overall)));
    }
  }
  return table;
}

Plot CurvePlot(std::span<const AblationRow> rows) {
  Plot plot = PrecisionRecallPlot(
      "Precision against recall at IoU 0.5, with AP50. Each curve is the mean over the seeds.");
  for (const AblationRow& row : rows) {
    PrecisionCurve mean{};
    double ap50 = 0;
    const auto seeds = static_cast<double>(row.by_seed.size());
    for (const Metrics& metrics : row.by_seed) {
      ap50 += metrics.overall.ap50 / seeds;
      for (size_t point = 0; point < mean.size(); ++point)
        mean[point] += metrics.overall.curve[point] / seeds;
    }
    plot.series.push_back(SeriesOf(row.variant.name, mean, ap50));
  }
  return plot;
}

}  // namespace

Spread SpreadOf(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  Spread spread{std::reduce(values.begin(), values.end()) / count};
  double squares = 0;
  for (const double value : values) squares += (value - spread.mean) * (value - spread.mean);
  if (values.size() > 1) spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

std::vector<double> AblationRow::Values(const Figure& figure) const {
  std::vector<double> values;
  for (const Metrics& metrics : by_seed) values.push_back(figure.of(metrics.overall));
  return values;
}

std::vector<double> AblationRow::Gains(const Figure& figure, const AblationRow& baseline) const {
  std::vector<double> gains = Values(figure);
  std::ranges::transform(gains, baseline.Values(figure), gains.begin(), std::minus());
  return gains;
}

std::vector<AblationRow> ScoreAblation(const Ablation& ablation, TestSet& set) {
  std::vector<AblationRow> rows;
  for (const auto& [variant, models] : ablation.variants) {
    AblationRow& row = rows.emplace_back(AblationRow{variant});
    for (const fs::path& file : models) {
      const Model model = LoadModel(file);
      row.parameters = CountParameters(model.graph);
      row.gigaflops = CountGigaflops(model.graph, model.input_size, model.input_size);
      row.by_seed.push_back(Assess(set.Run(model, {}), set, {.trials = 0, .threads = 1}).metrics);
    }
  }
  return rows;
}

std::vector<Table> AblationTables(std::span<const AblationRow> rows, const Split& split) {
  Table means = FigureTable("ablation", "Ablation");
  means.header.insert(means.header.end(), {"parameters (M)", "GFLOPs"});
  means.note = fmt::format("In percent, on '{}': the mean and standard deviation over {}.",
                           split.name, Counted(std::ssize(rows[0].by_seed), "seed"));
  Table gains = FigureTable("ablation-gains", "Difference from the baseline");
  gains.note =
      "Less the baseline with the same seed. With few seeds, a difference under about twice its "
      "deviation may be luck.";
  for (const AblationRow& row : rows) {
    means.rows.push_back({row.variant.name});
    for (const Figure& figure : kFigures)
      means.rows.back().push_back(SpreadText(row.Values(figure)));
    means.rows.back().push_back(fmt::format("{:.2f}", static_cast<double>(row.parameters) / 1e6));
    means.rows.back().push_back(fmt::format("{:.2f}", row.gigaflops));
    if (&row == rows.data()) continue;
    gains.rows.push_back({row.variant.name});
    for (const Figure& figure : kFigures)
      gains.rows.back().push_back(SpreadText(row.Gains(figure, rows[0]), /*with_sign=*/true));
  }
  return {means, gains};
}

fs::path WriteAblationReport(std::span<const AblationRow> rows, const Split& split,
                             const AblationOptions& options, const fs::path& folder) {
  Page page(folder, fmt::format("Ablation study: {}", options.study));
  for (const Table& table : AblationTables(rows, split)) page.Add(table);
  if (split.class_names.size() > 1) page.Add(ClassTable(rows, split));
  page.Add(CurvePlot(rows));
  page.Add(RunTable(rows, OptionsFrom(options.training).seed));
  return page.Write();
}

}  // namespace pomona
