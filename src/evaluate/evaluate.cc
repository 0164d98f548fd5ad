#include "evaluate/evaluate.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "dataset/photo_store.h"
#include "detect/batch.h"
#include "image/image_file.h"

namespace pomona {
namespace {

constexpr int kNotInDataset = -1;

std::vector<int> DatasetClassOfModelClass(const std::vector<std::string>& model_names,
                                          const std::vector<std::string>& dataset_names) {
  // With one class each, "fruit" against "pear" can mean only one thing.
  if (model_names.size() == 1 && dataset_names.size() == 1) return {0};
  std::vector<int> mapping(model_names.size(), kNotInDataset);
  for (int id = 0; id < std::ssize(dataset_names); ++id) {
    const auto found = std::ranges::find(model_names, dataset_names[id]);
    if (found == model_names.end()) {
      const size_t shown = std::min<size_t>(model_names.size(), 10);
      throw Error("the model has no class '{}'; it knows {}{}", dataset_names[id],
                  fmt::join(std::span(model_names).first(shown), ", "),
                  shown < model_names.size() ? " and more" : "");
    }
    mapping[found - model_names.begin()] = id;
  }
  return mapping;
}

}  // namespace

Evaluation Evaluate(const Model& model, const Split& split, const DetectOptions& options,
                    int threads) {
  const std::vector<int> dataset_class =
      DatasetClassOfModelClass(model.class_names, split.class_names);
  Evaluation result{.confidence = options.confidence.value_or(model.confidence)};
  const Detector detector(model,
                          {options.input_size, std::min(result.confidence, kEvaluationConfidence),
                           options.nms_iou, options.backend});
  Evaluator evaluator(static_cast<int>(split.class_names.size()));

  RunBatch(
      detector, static_cast<int>(split.samples.size()), threads,
      [&](int index, Runner& runner) -> Report {
        const Sample& sample = split.samples[index];
        Image photo;
        try {
          photo = ReadImage(sample.image);
        } catch (const Error& error) {
          return [&result, error] { result.failures.emplace_back(error.what()); };
        }
        std::vector<Fruit> fruits = detector.Detect(photo, runner);
        for (Fruit& fruit : fruits) fruit.class_id = dataset_class[fruit.class_id];
        std::erase_if(fruits, [](const Fruit& fruit) { return fruit.class_id == kNotInDataset; });
        return
            [&, fruits = std::move(fruits), labels = LabelsInPixels(sample.labels, photo.size())] {
              evaluator.Add(fruits, labels);
              ++result.images;
            };
      });
  result.metrics = evaluator.Summarize(result.confidence);
  return result;
}

}  // namespace pomona
