#include "cli/eval_json.h"

#include <nlohmann/json.hpp>

namespace pomona {
namespace {

Json ToJson(const Accuracy& accuracy) {
  const Counts& counts = accuracy.counts;
  Json json;
  for (const Figure& figure : kFigures)
    json[std::string(figure.key)] = figure.AppliesTo(counts) ? Json(figure.of(accuracy)) : Json();
  json.update({{"labels", counts.labels},
               {"detections", counts.detections},
               {"missed", counts.Missed()},
               {"false", counts.False()}});
  return json;
}

Json ToJson(const Accuracy& accuracy, const PhotoFigures& figures) {
  Json json = ToJson(accuracy);
  json.update({{"images", figures.photos},
               {"identification_rate",
                figures.with_fruit > 0 ? Json(figures.IdentificationRate()) : Json()},
               {"count_mae", figures.count_mae},
               {"count_rmse", figures.count_rmse},
               {"count_bias", figures.count_bias}});
  return json;
}

Json ToJson(Interval interval) { return {interval.low, interval.high}; }

Json ToJson(const Assessment& one, const Assessment& first, const Split& split) {
  const Predictions& detector = one.detector;
  Json json{{"name", detector.name}};
  json.update(ToJson(one.metrics.overall, one.by_photo));
  json["confidence"] = Brief(one.confidence);
  json["confidence_chosen_here"] = !detector.confidence;
  json["parameters"] = detector.parameters ? Json(std::llround(*detector.parameters)) : Json();
  json["bytes"] = detector.file_bytes ? Json(std::llround(*detector.file_bytes)) : Json();
  json["ms"] = OrNull(detector.milliseconds);
  for (size_t id = 0; id < split.class_names.size(); ++id)
    json["by_class"][split.class_names[id]] = ToJson(one.metrics.by_class[id]);
  for (size_t size = 0; size < kSizeNames.size(); ++size)
    json["by_size"][std::string(kSizeNames[size])] = ToJson(one.by_size[size]);
  for (const ConditionTable& table : one.conditions) {
    Json& condition = json["by_condition"][table.name] = {{"estimated", table.is_estimate}};
    for (const ConditionTable::Row& row : table.rows)
      condition["values"][row.value] = ToJson(row.accuracy, row.by_photo);
  }
  json["confusion"] = one.confusion;
  json["yolov5_style"] = {{"ap50", one.as_yolov5.ap50}, {"ap", one.as_yolov5.ap}};
  for (size_t index = 0; index < kFigures.size() && !one.trials[index].empty(); ++index) {
    const std::string key(kFigures[index].key);
    json["intervals"][key] = ToJson(IntervalOf(one.trials[index]));
    if (&one != &first)
      json["difference_intervals"][key] =
          ToJson(IntervalOfDifference(one.trials[index], first.trials[index]));
  }
  return json;
}

}  // namespace

Json EvaluationJson(std::span<const Assessment> assessments, const TestSet& set) {
  Json rows = Json::array();
  for (const Assessment& one : assessments)
    rows.push_back(ToJson(one, assessments.front(), set.Labels()));
  Json json = rows.front();
  json["split"] = set.Labels().name;
  json["skipped"] = set.Failures().size();
  if (rows.size() > 1) json["rows"] = std::move(rows);
  return json;
}

}  // namespace pomona
