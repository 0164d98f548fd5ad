#include "evaluate/assessment.h"

#include <map>

#include "core/error.h"
#include "core/thread_pool.h"
#include "curate/groups.h"
#include "dataset/photo_store.h"

namespace pomona {
namespace {

Scene Confident(const Scene& scene, float confidence) {
  const auto end = std::ranges::find_if(
      scene.fruits, [&](const Fruit& fruit) { return fruit.score < confidence; });
  return {{scene.fruits.begin(), end}, scene.labels};
}

// Fruit that were matched in their class are on the diagonal, so it agrees with the recall. The
// rest are matched by place alone.
Counts Tally(const Scene& scene, std::vector<std::vector<int64_t>>& confusion) {
  const size_t none = confusion.size() - 1;
  const auto match = [&](const Scene& open, const MatchOptions& options) {
    Scene rest;
    std::vector<bool> is_found(open.labels.size());
    const std::vector<Verdict> verdicts = Match(open, options);
    for (size_t fruit = 0; fruit < verdicts.size(); ++fruit) {
      if (const int label = verdicts[fruit].label; label == Verdict::kNoLabel) {
        rest.fruits.push_back(open.fruits[fruit]);
      } else {
        is_found[label] = true;
        ++confusion[open.labels[label].class_id][open.fruits[fruit].class_id];
      }
    }
    for (size_t label = 0; label < is_found.size(); ++label) {
      if (!is_found[label]) rest.labels.push_back(open.labels[label]);
    }
    return rest;
  };
  const Scene wrong = match(scene, {});
  const Scene unmatched = match(wrong, {.any_class = true});
  for (const Fruit& fruit : unmatched.fruits) ++confusion[none][fruit.class_id];
  for (const Label& label : unmatched.labels) ++confusion[label.class_id][none];
  return {std::ssize(scene.labels), std::ssize(scene.fruits),
          std::ssize(scene.fruits) - std::ssize(wrong.fruits)};
}

PhotoFigures FiguresOf(std::span<const Counts> counts, std::span<const int> included) {
  PhotoFigures figures;
  for (size_t scene = 0; scene < counts.size(); ++scene) {
    if (!included.empty() && included[scene] == 0) continue;
    const Counts& own = counts[scene];
    ++figures.photos;
    if (own.labels > 0) ++figures.with_fruit;
    if (own.labels > 0 && own.Missed() + own.False() == 0) ++figures.identified;
    const auto error = static_cast<double>(own.detections - own.labels);
    figures.count_bias += error;
    figures.count_mae += std::abs(error);
    figures.count_rmse += error * error;
  }
  figures.count_bias /= figures.photos;
  figures.count_mae /= figures.photos;
  figures.count_rmse = std::sqrt(figures.count_rmse / figures.photos);
  return figures;
}

ConditionTable Tabulate(const Condition& condition, std::span<const int> samples,
                        const Evaluator& evaluator, const Assessment& assessment) {
  constexpr size_t kMaxValues = 200;
  std::map<std::string, std::vector<int>> included;
  for (size_t scene = 0; scene < samples.size(); ++scene) {
    included.try_emplace(condition.values[samples[scene]], samples.size(), 0).first->second[scene] =
        1;
    if (included.size() > kMaxValues)
      throw Error("the tags' column '{}' has over {} different values", condition.name, kMaxValues);
  }
  ConditionTable table{condition.name, condition.is_estimate};
  for (const auto& [value, scenes] : included) {
    table.rows.push_back({value, evaluator.Summarize(assessment.confidence, scenes).overall,
                          FiguresOf(assessment.counts, scenes)});
  }
  return table;
}

std::vector<std::vector<int>> ScenesBySourcePhoto(const TestSet& set,
                                                  std::span<const int> samples) {
  const std::vector<std::string> by_sample = SourceNames(set.Labels().samples);
  std::vector<std::string> by_scene;
  for (const int sample : samples) by_scene.push_back(by_sample[sample]);
  Groups groups(samples.size());
  groups.JoinByKey(by_scene);
  // So few draws would make intervals that mean nothing, and the names may not be tiles' at all.
  constexpr size_t kFewestGroups = 10;
  return groups.List().size() >= kFewestGroups ? groups.List() : Groups(samples.size()).List();
}

// These need matchings of their own.
void ScoreInOtherWays(int class_count, const AssessOptions& options, Assessment& result) {
  const float medium = options.size_limits[0] * options.size_limits[0];
  const float large = options.size_limits[1] * options.size_limits[1];
  const std::array<std::pair<MatchOptions, Accuracy*>, 4> ways{
      {{{.as_yolov5 = true}, &result.as_yolov5},
       {{.max_area = medium}, result.by_size.data()},
       {{.min_area = medium, .max_area = large}, &result.by_size[1]},
       {{.min_area = large}, &result.by_size[2]}}};
  ThreadPool(options.threads).ParallelFor(ways.size(), [&](int way, int /*thread*/) {
    *ways[way].second =
        Evaluator(result.scenes, class_count, ways[way].first).Summarize(result.confidence).overall;
  });
}

}  // namespace

Assessment Assess(Predictions predictions, const TestSet& set, const AssessOptions& options) {
  const Split& split = set.Labels();
  const int class_count = static_cast<int>(split.class_names.size());
  const std::vector<int> samples = set.Readable();
  Assessment result;
  for (const int sample : samples) {
    result.scenes.push_back({std::move(predictions.fruits[sample]),
                             LabelsInPixels(split.samples[sample].labels, set.SizeOf(sample))});
  }
  predictions.fruits.clear();
  result.detector = std::move(predictions);

  const Evaluator evaluator(result.scenes, class_count);
  result.confidence = result.detector.confidence
                          ? *result.detector.confidence
                          : evaluator.ChooseConfidence().value_or(Model{}.confidence);
  result.metrics = evaluator.Summarize(result.confidence);
  if (result.metrics.overall.counts.labels == 0)
    throw Error("'{}' has no readable photo with a labelled fruit", split.name);
  result.sweep = evaluator.Sweep(Assessment::kSweepSteps);
  ScoreInOtherWays(class_count, options, result);

  result.confusion.assign(class_count + 1, std::vector<int64_t>(class_count + 1));
  for (const Scene& scene : result.scenes)
    result.counts.push_back(Tally(Confident(scene, result.confidence), result.confusion));
  result.by_photo = FiguresOf(result.counts, {});
  for (const Condition& condition : set.Conditions())
    result.conditions.push_back(Tabulate(condition, samples, evaluator, result));

  const std::vector<std::vector<int>> groups = ScenesBySourcePhoto(set, samples);
  result.independent_photos = static_cast<int>(groups.size());
  if (groups.size() > 1)
    result.trials =
        Bootstrap(evaluator, result.confidence, groups, options.trials, options.threads);
  return result;
}

}  // namespace pomona
