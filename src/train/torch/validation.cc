#include "train/torch/validation.h"

#include <ATen/Parallel.h>

#include "detect/batch.h"
#include "evaluate/evaluator.h"
#include "train/torch/loss.h"
#include "train/torch/tensors.h"

namespace pomona {
namespace {

// Takes the losses of a detector's first pass, which is over the whole photo.
class LossMeter : public Runner {
 public:
  LossMeter(Runner& runner, Targets targets, const Checkpoint& state)
      : runner_(runner), targets_(std::move(targets)), state_(state) {}

  std::span<const FeatureMap> Run(const Image& input) override {
    const std::span<const FeatureMap> maps = runner_.Run(input);
    if (losses_) return maps;
    std::vector<at::Tensor> outputs;
    for (const FeatureMap& map : maps) outputs.push_back(ViewOf(map));
    losses_ = ToLosses(ComputeLoss(outputs, targets_, state_.model.graph.head, state_.options));
    return maps;
  }

  Losses Result() const { return losses_.value(); }

 private:
  Runner& runner_;
  Targets targets_;
  const Checkpoint& state_;
  std::optional<Losses> losses_;
};

}  // namespace

void ValidateEpoch(const TrainingRun& run, std::shared_ptr<const Backend> backend,
                   EpochRecord& record) {
  const Model& model = run.state.model;
  const PhotoStore& photos = run.val_photos;
  const Detector detector(model,
                          {.confidence = kEvaluationConfidence, .backend = std::move(backend)});
  std::vector<Scene> scenes;

  at::set_num_threads(1);  // each core has a photo of its own
  // All the cores, since the other ranks are waiting.
  RunBatch(detector, photos.Count(), run.state.options.threads,
           [&](int index, Runner& runner) -> Report {
             const Image photo = photos.Photo(index);
             const Letterbox letterbox = detector.Prepare(photo);
             std::vector<Label> labels = photos.Labels(index);
             for (Label& label : labels) label.box = letterbox.InputFromPhoto(label.box);
             LossMeter meter(runner,
                             MakeTargets({&labels, 1}, model.graph.head, letterbox.input.size()),
                             run.state);
             const std::vector<Fruit> fruits = detector.Detect(photo, meter);
             return [&, index, fruits, losses = meter.Result()] {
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
