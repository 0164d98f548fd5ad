#include <ATen/Parallel.h>
#include <malloc.h>

#include <numeric>

#include "core/arithmetic.h"
#include "detect/batch.h"
#include "evaluate/evaluator.h"
#include "train/module.h"
#include "train/torch/executor.h"
#include "train/torch/loss.h"
#include "train/torch/optimizer.h"

namespace pomona {
namespace {

// Each step frees and allocates the same gigabyte or so. Handing it back to the system each time
// would cost a page fault for every 4 KiB of it.
void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

class EpochRunner {
 public:
  EpochRunner(TrainingRun& run, const TrainObserver& observer)
      : run_(run),
        options_(run.state.options),
        model_(run.state.model),
        observer_(observer),
        box_loss_(ParseBoxLoss(options_.box_loss, options_.alpha)),
        loaders_(options_.threads),
        optimizer_(run.state) {}

  void RunEpoch() {
    EpochRecord record{.epoch = static_cast<int>(run_.state.history.size()) + 1};
    Learn(record);
    optimizer_.StoreIn(run_.state);
    Validate(record);
    model_.confidence = static_cast<float>(record.confidence);
    run_.state.history.push_back(record);
  }

 private:
  void Learn(EpochRecord& record) {
    at::set_num_threads(loaders_.Size());
    std::vector<int> order(run_.train_photos.Count());
    std::iota(order.begin(), order.end(), 0);
    Random{options_.seed, record.epoch}.Shuffle(order);

    const int batches = DivideUp(run_.train_photos.Count(), options_.batch);
    int summed = 0;
    for (int batch = 0; batch < batches; ++batch) {
      const size_t first = static_cast<size_t>(batch) * options_.batch;
      const size_t count = std::min<size_t>(options_.batch, order.size() - first);
      const Losses losses = AddGradients(std::span(order).subspan(first, count), record.epoch);

      const int64_t run_batch = int64_t{record.epoch - 1} * batches + batch;
      const StepSettings settings = SettingsAt(options_, batches, run_batch);
      // Also at the epoch's end, so that a checkpoint has no half-summed gradients to keep.
      if (++summed >= settings.batches_to_sum || batch + 1 == batches) {
        optimizer_.Step(settings);
        summed = 0;
      }
      const double share = static_cast<double>(count) / static_cast<double>(first + count);
      record.train.Add(record.train, -share);
      record.train.Add(losses, share);
      record.learning_rate = settings.rate;
      observer_.on_batch({record.epoch, options_.epochs,
                          static_cast<double>(run_batch + 1) / batches / options_.epochs,
                          record.train});
    }
  }

  Losses AddGradients(std::span<const int> photos, int epoch) {
    std::vector<Image> images(photos.size());
    std::vector<std::vector<Label>> labels(photos.size());
    loaders_.ParallelFor(static_cast<int>(photos.size()), [&](int index, int /*thread*/) {
      Random random{options_.seed, epoch, photos[index]};
      LabelledImage picture = Augment(run_.train_photos, photos[index], options_, random);
      images[index] = std::move(picture.image);
      labels[index] = std::move(picture.labels);
    });
    const std::vector<at::Tensor> outputs =
        RunGraph(model_.graph, optimizer_.Current(), StackImages(images),
                 model_.graph.HeadOutputs(), /*training=*/true);
    const DetectionLoss loss = ComputeLoss(outputs, labels, model_, box_loss_);
    loss.total.backward();
    return loss.parts;
  }

  // On the engine, which is faster than LibTorch and makes these the figures that `eval` gives.
  void Validate(EpochRecord& record) const {
    at::set_num_threads(1);  // each core has a photo of its own
    const PhotoStore& photos = run_.val_photos;
    const Detector detector(model_, {.confidence = kEvaluationConfidence});
    Evaluator evaluator(model_.ClassCount());
    RunBatch(detector, photos.Count(), options_.threads, [&](int index, Runner& runner) -> Report {
      const Letterbox letterbox = detector.Prepare(photos.Photo(index));
      const std::span<const FeatureMap> maps = runner.Run(letterbox.input);
      std::vector<at::Tensor> outputs;
      for (const FeatureMap& map : maps) outputs.push_back(ViewOf(map));
      std::vector<Label> labels = photos.Labels(index);
      for (Label& label : labels) label.box = letterbox.InputFromPhoto(label.box);
      const Losses losses = ComputeLoss(outputs, {&labels, 1}, model_, box_loss_).parts;
      return [&, index, losses, fruits = detector.Interpret(maps, letterbox)] {
        record.val.Add(losses, 1.0 / photos.Count());
        evaluator.Add(fruits, photos.Labels(index));
      };
    });
    const float confidence = evaluator.BestConfidence(model_.confidence);
    const Accuracy accuracy = evaluator.Summarize(confidence).overall;
    record.confidence = confidence;
    record.precision = accuracy.counts.Precision();
    record.recall = accuracy.counts.Recall();
    record.f1 = accuracy.counts.F1();
    record.ap50 = accuracy.ap50;
    record.ap = accuracy.ap;
  }

  TrainingRun& run_;
  const TrainOptions& options_;
  Model& model_;
  const TrainObserver& observer_;
  BoxLossForm box_loss_;
  ThreadPool loaders_;
  Optimizer optimizer_;
};

}  // namespace

void PomonaRunEpochs(TrainingRun& run, const TrainObserver& observer,
                     const std::function<bool()>& after_epoch) {
  KeepFreedMemory();
  EpochRunner runner(run, observer);
  for (bool more = true; more; more = after_epoch()) runner.RunEpoch();
}

}  // namespace pomona
