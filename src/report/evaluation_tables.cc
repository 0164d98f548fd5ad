#include "report/evaluation_tables.h"

#include <fmt/format.h>

#include <functional>

#include "core/text.h"

namespace pomona {
namespace {

using Row = Table::Row;
using Assessments = std::span<const Assessment>;

Row operator+(Row row, const Row& more) {
  row.append_range(more);
  return row;
}

Row FigureTitles() {
  Row titles;
  for (const Figure& figure : kFigures) titles.emplace_back(figure.title);
  return titles;
}

Row FigureCells(const Accuracy& accuracy) {
  Row cells;
  for (const Figure& figure : kFigures)
    cells.push_back(figure.AppliesTo(accuracy.counts) ? Percent(figure.of(accuracy)) : "-");
  return cells;
}

std::string Optional(std::optional<double> value, double unit, int decimals) {
  return value ? fmt::format("{:.{}f}", *value / unit, decimals) : "-";
}

std::string IdentificationCell(const PhotoFigures& figures) {
  return figures.with_fruit > 0 ? Percent(figures.IdentificationRate()) : "-";
}

// Fills `table` with each detector's rows, after a column of their names if there are several.
Table ForEach(Assessments assessments, Table table,
              const std::function<std::vector<Row>(const Assessment&)>& rows_of) {
  const bool named = assessments.size() > 1;
  if (named) {
    table.header = Row{"detector"} + table.header;
    ++table.text_columns;
  }
  for (const Assessment& one : assessments) {
    for (const Row& row : rows_of(one))
      table.rows.push_back(named ? Row{one.detector.name} + row : row);
  }
  return table;
}

Table ClassTable(Assessments assessments, const Split& split) {
  return ForEach(assessments, {"classes", "By class", Row{"class", "labels"} + FigureTitles()},
                 [&](const Assessment& one) {
                   const auto row = [](const std::string& name, const Accuracy& accuracy) {
                     return Row{name, std::to_string(accuracy.counts.labels)} +
                            FigureCells(accuracy);
                   };
                   std::vector<Row> rows{row("all", one.metrics.overall)};
                   for (size_t id = 0; id < split.class_names.size(); ++id)
                     rows.push_back(row(split.class_names[id], one.metrics.by_class[id]));
                   return rows;
                 });
}

Table ComparisonTable(Assessments assessments) {
  const Table table{"detectors", "Detectors",
                    FigureTitles() + Row{"confidence", "parameters (M)", "file (MiB)", "ms"}, 0};
  return ForEach(assessments, table, [](const Assessment& one) {
    const Predictions& detector = one.detector;
    return std::vector<Row>{
        FigureCells(one.metrics.overall) +
        Row{fmt::format("{:.3f}{}", one.confidence, detector.confidence ? "" : "*"),
            Optional(detector.parameters, 1e6, 2), Optional(detector.file_bytes, kMebibyte, 1),
            Optional(detector.milliseconds, 1, 1)}};
  });
}

Table IntervalTable(Assessments assessments) {
  const Assessment& first = assessments.front();
  Table table{"intervals", "95% intervals", {"figure", "value", "from", "to"}};
  const bool is_grouped = first.independent_photos < first.by_photo.photos;
  table.note = fmt::format(
      "In percent, from {} bootstrap draws of {}{}. They show the luck of the test photos, not "
      "that of training.",
      first.trials[0].size(), Counted(first.independent_photos, "photo"),
      is_grouped ? ", each with all its tiles and copies" : ", taken to be unrelated");
  if (assessments.size() > 1) {
    table.header = table.header + Row{"difference", "from", "to"};
    table.note += fmt::format(
        " Differences are from {}, on the same draws: one whose interval spans 0 may be luck.",
        first.detector.name);
  }
  return ForEach(assessments, table, [&](const Assessment& one) {
    const auto cells = [](double value, Interval interval) {
      return Row{Percent(value), Percent(interval.low), Percent(interval.high)};
    };
    std::vector<Row> rows;
    for (size_t index = 0; index < kFigures.size(); ++index) {
      const double value = kFigures[index].of(one.metrics.overall);
      rows.push_back(Row{std::string(kFigures[index].title)} +
                     cells(value, IntervalOf(one.trials[index])));
      if (assessments.size() == 1) continue;
      rows.back() =
          rows.back() + (&one == &first
                             ? Row(3, "-")
                             : cells(value - kFigures[index].of(first.metrics.overall),
                                     IntervalOfDifference(one.trials[index], first.trials[index])));
    }
    return rows;
  });
}

Table PhotoTableOf(Assessments assessments) {
  Table table{"photos",
              "By photo",
              {"photos", "identified", "fruit", "counted", "count MAE", "count RMSE", "count bias"},
              0};
  table.note =
      "Identified: the percentage of photos with fruit in which all are found, and nothing else. "
      "Count errors are in fruit a photo.";
  return ForEach(assessments, table, [](const Assessment& one) {
    const PhotoFigures& figures = one.by_photo;
    const Counts& counts = one.metrics.overall.counts;
    return std::vector<Row>{
        {std::to_string(figures.photos), IdentificationCell(figures), std::to_string(counts.labels),
         std::to_string(counts.detections), fmt::format("{:.2f}", figures.count_mae),
         fmt::format("{:.2f}", figures.count_rmse), fmt::format("{:.2f}", figures.count_bias)}};
  });
}

Table SizeTable(Assessments assessments, const AssessOptions& options) {
  Table table{"sizes", "By fruit size", Row{"size", "labels"} + FigureTitles()};
  table.note = fmt::format("Medium fruit are {} to {} pixels across in the photo.",
                           options.size_limits[0], options.size_limits[1]);
  return ForEach(assessments, table, [](const Assessment& one) {
    std::vector<Row> rows;
    for (size_t size = 0; size < kSizeNames.size(); ++size) {
      rows.push_back(
          Row{std::string(kSizeNames[size]), std::to_string(one.by_size[size].counts.labels)} +
          FigureCells(one.by_size[size]));
    }
    return rows;
  });
}

Table ConditionTableOf(Assessments assessments, size_t index) {
  const ConditionTable& first = assessments.front().conditions[index];
  const std::string name = first.name + (first.is_estimate ? " (estimated)" : "");
  Table table{fmt::format("condition-{}", index + 1), "By " + name,
              Row{name, "photos", "fruit", "missed", "false"} + FigureTitles() + Row{"identified"}};
  if (first.is_estimate)
    table.note = fmt::format(
        "Estimated by rules of thumb. Give --tags a column '{}' to use your own.", first.name);
  return ForEach(assessments, table, [&](const Assessment& one) {
    std::vector<Row> rows;
    for (const auto& [value, accuracy, by_photo] : one.conditions[index].rows) {
      const Counts& counts = accuracy.counts;
      rows.push_back(Row{value, std::to_string(by_photo.photos), std::to_string(counts.labels),
                         std::to_string(counts.Missed()), std::to_string(counts.False())} +
                     FigureCells(accuracy) + Row{IdentificationCell(by_photo)});
    }
    return rows;
  });
}

Table ConfusionTable(Assessments assessments, const Split& split) {
  Table table{"confusion", "Confusion matrix", Row{"labelled"} + split.class_names + Row{"missed"}};
  table.note = "Rows are what was labelled, and columns what was detected.";
  return ForEach(assessments, table, [&](const Assessment& one) {
    std::vector<Row> rows;
    for (const std::string& name : split.class_names + Row{"background"}) {
      Row row{name};
      for (const int64_t count : one.confusion[rows.size()]) row.push_back(std::to_string(count));
      rows.push_back(std::move(row));
    }
    rows.back().back() = "-";
    return rows;
  });
}

Table Yolov5Table(Assessments assessments) {
  Table table{"yolov5-style", "YOLOv5-style AP", {"AP50", "AP50:95"}, 0};
  table.note =
      "With YOLOv5's matching and interpolation, only for comparing with figures that it printed. "
      "All others are COCO's.";
  return ForEach(assessments, table, [](const Assessment& one) {
    return std::vector<Row>{{Percent(one.as_yolov5.ap50), Percent(one.as_yolov5.ap)}};
  });
}

}  // namespace

Table MainTable(Assessments assessments, const Split& split) {
  const Assessment& first = assessments.front();
  const bool alone = assessments.size() == 1;
  Table table = alone ? ClassTable(assessments, split) : ComparisonTable(assessments);
  table.note = fmt::format("In percent, on {}. All but AP are at {}.",
                           Counted(first.by_photo.photos, "photo"),
                           alone ? fmt::format("confidence {:.3f}{}", first.confidence,
                                               first.detector.confidence ? "" : "*")
                                 : "each detector's confidence");
  if (std::ranges::any_of(assessments,
                          [](const Assessment& one) { return !one.detector.confidence; })) {
    table.note += " * The best for F1 on these very photos, as none was given.";
  }
  return table;
}

std::vector<Table> DetailTables(Assessments assessments, const Split& split,
                                const AssessOptions& options) {
  std::vector<Table> tables;
  if (assessments.size() > 1 && split.class_names.size() > 1)
    tables.push_back(ClassTable(assessments, split));
  if (!assessments.front().trials[0].empty()) tables.push_back(IntervalTable(assessments));
  tables.push_back(PhotoTableOf(assessments));
  tables.push_back(SizeTable(assessments, options));
  for (size_t index = 0; index < assessments.front().conditions.size(); ++index)
    tables.push_back(ConditionTableOf(assessments, index));
  tables.push_back(ConfusionTable(assessments, split));
  tables.push_back(Yolov5Table(assessments));
  return tables;
}

}  // namespace pomona
