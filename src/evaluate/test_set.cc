#include "evaluate/test_set.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "detect/batch.h"
#include "evaluate/evaluator.h"
#include "image/image_file.h"

namespace pomona {

std::vector<int> MatchClasses(const std::vector<std::string>& detector_names,
                              const std::vector<std::string>& dataset_names) {
  // "fruit" against "pear" can mean only one thing.
  if (detector_names.size() == 1 && dataset_names.size() == 1) return {0};
  std::vector<int> mapping(detector_names.size(), kNotInDataset);
  for (int id = 0; id < std::ssize(dataset_names); ++id) {
    const auto found = std::ranges::find(detector_names, dataset_names[id]);
    if (found == detector_names.end()) {
      const size_t shown = std::min<size_t>(detector_names.size(), 10);
      throw Error("the model has no class '{}'; it knows {}{}", dataset_names[id],
                  fmt::join(std::span(detector_names).first(shown), ", "),
                  shown < detector_names.size() ? " and more" : "");
    }
    mapping[found - detector_names.begin()] = id;
  }
  return mapping;
}

TestSet::TestSet(Split split, const fs::path& tags, int threads, bool estimate_light)
    : split_(std::move(split)), threads_(threads), seen_(split_.samples.size()) {
  if (!tags.empty()) {
    const PhotoTable table = ReadPhotoTable(tags, split_.samples);
    tagged_ = ConditionsFromTags(table);
    const auto untagged = std::ranges::count(table.cells, std::vector<std::string>{});
    if (untagged > 0)
      split_.warnings.push_back(
          fmt::format("{}: has no row for {}", tags.string(), Counted(untagged, "photo")));
  }
  estimates_light_ = estimate_light && !IsTagged("light");
}

Photo TestSet::See(int sample, int long_side) {
  Seen& seen = seen_[sample];
  try {
    Photo photo = ReadPhoto(split_.samples[sample].image, long_side);
    if (seen.size.empty() && estimates_light_)
      seen.light = EstimateLight(photo.pixels, split_.samples[sample].labels);
    seen.size = photo.size;
    return photo;
  } catch (const Error& error) {
    seen = {.failure = error.what()};
    return {};
  }
}

Predictions TestSet::Run(const Model& model, const DetectOptions& options) {
  const std::vector<int> dataset_class = MatchClasses(model.class_names, split_.class_names);
  Predictions predictions{.name = model.architecture,
                          .fruits = std::vector<std::vector<Fruit>>(seen_.size()),
                          .confidence = options.confidence.value_or(model.confidence),
                          .parameters = CountParameters(model.graph)};
  DetectOptions keen = options;
  keen.confidence = std::min(*predictions.confidence, kEvaluationConfidence);
  const Pipeline pipeline(model, keen);
  RunBatch(pipeline, static_cast<int>(seen_.size()), threads_,
           [&](int sample, Runner& runner) -> Report {
             std::vector<Fruit>& fruits = predictions.fruits[sample];
             if (const Photo photo = See(sample, pipeline.DecodeSide()); !photo.pixels.empty())
               fruits = pipeline.Detect(photo, runner);
             for (Fruit& fruit : fruits) fruit.class_id = dataset_class[fruit.class_id];
             std::erase_if(fruits,
                           [](const Fruit& fruit) { return fruit.class_id == kNotInDataset; });
             return [] {};
           });
  return predictions;
}

double TestSet::Time(const Model& model, const DetectOptions& options) const {
  constexpr size_t kPhotos = 7;
  const Pipeline pipeline(model, options);
  const std::unique_ptr<Runner> runner = pipeline.MakeRunner(ResolveThreadCount(threads_));
  std::vector<double> times;
  for (const int sample : Readable()) {
    const Photo photo = ReadPhoto(split_.samples[sample].image, pipeline.DecodeSide());
    pipeline.Detect(photo, *runner);  // the first run at each size plans its memory
    const Stopwatch stopwatch;
    pipeline.Detect(photo, *runner);
    times.push_back(stopwatch.Milliseconds());
    if (times.size() == kPhotos) break;
  }
  return times.empty() ? 0 : Median(times);
}

void TestSet::Measure() {
  ThreadPool(threads_).ParallelFor(static_cast<int>(seen_.size()), [&](int sample, int /*thread*/) {
    if (seen_[sample].size.empty()) See(sample, estimates_light_ ? kLightLongSide : kHeaderOnly);
  });
}

std::vector<int> TestSet::Readable() const {
  std::vector<int> samples;
  for (int sample = 0; sample < std::ssize(seen_); ++sample) {
    if (!seen_[sample].size.empty()) samples.push_back(sample);
  }
  return samples;
}

std::vector<std::string> TestSet::Failures() const {
  std::vector<std::string> failures;
  for (const Seen& seen : seen_) {
    if (seen.size.empty()) failures.push_back(seen.failure);
  }
  return failures;
}

bool TestSet::IsTagged(std::string_view condition) const {
  return std::ranges::contains(tagged_, condition, &Condition::name);
}

std::vector<Condition> TestSet::Conditions() const {
  Condition light{"light", /*is_estimate=*/true};
  Condition overlap{"overlap", /*is_estimate=*/true};
  for (size_t sample = 0; sample < seen_.size(); ++sample) {
    light.values.emplace_back(seen_[sample].light);
    overlap.values.emplace_back(EstimateOverlap(split_.samples[sample].labels));
  }
  std::vector<Condition> conditions = tagged_;
  if (estimates_light_) conditions.push_back(std::move(light));
  if (!IsTagged(overlap.name)) conditions.push_back(std::move(overlap));
  return conditions;
}

}  // namespace pomona
