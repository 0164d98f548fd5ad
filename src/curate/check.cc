#include "curate/check.h"

#include <fmt/format.h>

#include <cmath>

#include "core/arithmetic.h"
#include "core/text.h"
#include "curate/leaks.h"
#include "dataset/folder_names.h"
#include "dataset/photo_store.h"

namespace pomona {
namespace {

std::vector<float> FruitSides(std::span<const Sample> samples, std::span<const cv::Size> sizes,
                              int imgsz) {
  std::vector<float> sides;
  for (size_t index = 0; index < samples.size(); ++index) {
    const cv::Size2f size = sizes[index];
    if (size.empty()) continue;
    const float scale = static_cast<float>(imgsz) / std::max(size.width, size.height);
    for (const Label& label : LabelsInPixels(samples[index].labels, size))
      sides.push_back(scale * std::sqrt(label.box.Area()));
  }
  return sides;
}

void CheckClasses(const Dataset& dataset, std::vector<Problem>& problems) {
  const std::vector<std::string>& names = dataset.ClassNames();
  std::map<std::string, std::string> by_lower_case;
  for (const std::string& name : names) {
    const auto [other, is_new] = by_lower_case.try_emplace(LowerCase(name), name);
    if (is_new) continue;
    problems.push_back(
        {Fault::kClassNames, dataset.root, 0,
         fmt::format("'{}' and '{}' are two classes; is one a typing slip?", other->second, name)});
  }
  for (const Split& split : dataset.splits) {
    const std::vector<int64_t> counts = CountBoxes(split);
    for (size_t id = 0; id < names.size(); ++id) {
      if (counts[id] > 0) continue;
      problems.push_back({Fault::kRareClass, dataset.root, 0,
                          fmt::format("'{}' has no box of class '{}'", split.name, names[id]),
                          split.name});
    }
  }
}

}  // namespace

CheckResult CheckDataset(const fs::path& data, int imgsz, int threads, const Progress& progress) {
  CheckResult result{.dataset = ReadDataset(data), .imgsz = imgsz};
  const Dataset& dataset = result.dataset;
  const std::vector<Sample> samples = AllSamples(dataset);
  const Survey survey = SurveyPhotos(samples, threads, progress);
  result.fruit_sides = FruitSides(samples, survey.sizes, imgsz);

  std::vector<Problem>& problems = result.problems = std::move(result.dataset.problems);
  std::ranges::copy(survey.unreadable, std::back_inserter(problems));
  std::ranges::copy(FindLeaks(dataset, survey), std::back_inserter(problems));
  CheckClasses(dataset, problems);
  if (dataset.splits.front().name == kAllPhotos) {
    problems.push_back(
        {Fault::kNoSplits, dataset.root, 0, "its photos are not divided into train and val"});
  }
  const double tiny =
      Share(std::ranges::count_if(result.fruit_sides, [](float side) { return side < kTinyFruit; }),
            std::ssize(result.fruit_sides));
  if (tiny > 0.1) {
    problems.push_back({Fault::kSmallFruit, dataset.root, 0,
                        fmt::format("{:.0f}% of the fruit are under {} pixels at --imgsz {}",
                                    100 * tiny, kTinyFruit, imgsz)});
  }
  std::ranges::stable_sort(problems, {}, [](const Problem& problem) {
    return std::pair(!problem.IsError(), problem.fault);
  });
  return result;
}

std::vector<int64_t> CountBoxes(const Split& split) {
  std::vector<int64_t> counts(split.class_names.size());
  for (const Sample& sample : split.samples) {
    for (const Label& label : sample.labels) ++counts[label.class_id];
  }
  return counts;
}

}  // namespace pomona
