#include "train/torch/validation.h"

#include <ATen/Parallel.h>

#include "detect/batch.h"
#include "detect/first_pass.h"
#include "evaluate/evaluator.h"
#include "train/torch/loss.h"
#include "train/torch/tensors.h"

namespace pomona {

void ValidateEpoch(const TrainingRun& run, std::shared_ptr<const Backend> backend,
                   EpochRecord& record) {
  const Model& model = run.state.model;
  const PhotoStore& photos = run.val_photos;
  const Pipeline pipeline(model,
                          {.confidence = kEvaluationConfidence, .backend = std::move(backend)});
  std::vector<Scene> scenes;

  at::set_num_threads(1);  // each core has a photo of its own
  // All the cores, since the other ranks are waiting.
  RunBatch(
      pipeline, photos.Count(), run.state.options.threads,
      [&](int index, Runner& runner) -> Report {
        const Image photo = photos.Photo(index);
        const Letterbox letterbox = pipeline.Prepare(photo);
        std::vector<Label> labels = photos.Labels(index);
        for (Label& label : labels) label.box = letterbox.InputFromPhoto(label.box);
        const Targets targets = MakeTargets({&labels, 1}, model.graph.head, letterbox.input.size());
        Losses losses;
        FirstPassWatcher meter(
            runner, [&](std::span<const FeatureMap> maps, double /*milliseconds*/) {
              std::vector<at::Tensor> outputs;
              for (const FeatureMap& map : maps) outputs.push_back(ViewOf(map));
              losses = ToLosses(ComputeLoss(outputs, targets, model.graph.head, run.state.options));
            });
        const std::vector<Fruit> fruits = pipeline.Detect(photo, meter);
        return [&, index, fruits, losses] {
          record.val.Add(losses, 1.0 / photos.Count());
          scenes.push_back({fruits, photos.Labels(index)});
        };
      });
  at::set_num_threads(run.threads);

  const Evaluator evaluator(scenes, model.ClassCount());
  const float confidence =
      evaluator.ChooseConfidence(run.state.options.min_precision).value_or(model.confidence);
  const Accuracy accuracy = evaluator.Summarize(confidence).overall;
  record.confidence = confidence;
  record.precision = accuracy.counts.Precision();
  record.recall = accuracy.counts.Recall();
  record.f1 = accuracy.counts.F1();
  record.ap50 = accuracy.ap50;
  record.ap = accuracy.ap;
}

}  // namespace pomona
