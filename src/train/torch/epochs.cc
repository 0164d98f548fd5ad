#include "train/torch/epochs.h"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>

#include "core/error.h"
#include "train/torch/executor.h"
#include "train/torch/loader.h"
#include "train/torch/loss.h"
#include "train/torch/optimizer.h"
#include "train/torch/replayer.h"
#include "train/torch/torch_backend.h"
#include "train/torch/validation.h"

namespace pomona {
namespace {

class EpochRunner {
 public:
  EpochRunner(TrainingRun& run, const Device& device, Team& team, const TrainObserver& observer)
      : run_(run),
        options_(run.state.options),
        graph_(run.state.model.graph),
        device_(device),
        team_(team),
        observer_(observer),
        optimizer_(run.state, device),
        backpropagate_(device.where, device.MakeRecorder(),
                       std::bind_front(&EpochRunner::Backpropagate, this)),
        done_(run.state.done) {
    if (device.gpus != nullptr && team.Place().index == 0) {
      gpu_validator_ = std::make_shared<TorchBackend>(run.state.model, device, at::kFloat);
    }
  }

  // Whether there is to be another.
  bool RunEpoch(const std::function<bool()>& after_epoch) {
    Checkpoint& state = run_.state;
    EpochRecord record = Learn(static_cast<int>(state.history.size()) + 1);
    const Stopwatch closing;
    optimizer_.StoreIn(state);
    state.done = done_;
    if (team_.Place().index == 0) {
      if (gpu_validator_) gpu_validator_->Update(state.model);
      ValidateEpoch(run_, gpu_validator_, record);
      state.model.confidence = static_cast<float>(record.confidence);
    }
    state.history.push_back(record);
    double more = team_.Place().index == 0 && after_epoch() ? 1 : 0;
    closing_seconds_ = closing.Seconds();
    team_.Broadcast(more);
    return more == 1;
  }

 private:
  EpochRecord Learn(int epoch) {
    EpochLoader loader(run_, team_.Place(), epoch, /*for_gpu=*/device_.gpus != nullptr);
    const int batches = loader.BatchCount();
    EpochRecord record{.epoch = epoch};
    const at::Tensor sums = at::zeros({4}, at::kDouble);  // three losses, and the pictures
    const auto mean_losses = [&] {
      return ToLosses(sums.slice(0, 0, 3).div(sums[3].clamp_min(1)));
    };
    for (int batch = 0, summed = 0; batch < batches && done_ < 1; ++batch) {
      const auto [pictures, targets] = loader.Next();
      if (const int64_t count = pictures.size(0); count > 0) {
        const at::Tensor losses = backpropagate_.Run({pictures, targets.rows, targets.values})[0];
        sums.slice(0, 0, 3).add_(losses.cpu(), count);
        sums[3].add_(count);
      }
      const int64_t run_batch = int64_t{epoch - 1} * batches + batch;
      const StepSettings settings =
          SettingsAt(options_, options_.batch * team_.Place().count, {run_batch, batches, done_});
      Advance(run_batch + 1, batches);
      // Also at the end, so that a checkpoint has no half-summed gradients to keep.
      if (++summed >= settings.batches_to_sum || batch + 1 == batches || done_ >= 1) {
        optimizer_.Step(settings, team_);
        summed = 0;
      }
      record.learning_rate = settings.rate;
      observer_.on_batch({epoch, done_, mean_losses(), run_.folder});
    }
    team_.Sum(sums);
    record.train = mean_losses();
    return record;
  }

  void Advance(int64_t batches_done, int batches_per_epoch) {
    if (options_.minutes == 0) {
      done_ = static_cast<double>(batches_done) / batches_per_epoch / options_.epochs;
      return;
    }
    const double spent = std::exchange(since_advance_, {}).Seconds();
    // Until one has been timed, guess that validating a photo costs a quarter of learning from it.
    // First batches are no guide to that: they also set up the libraries.
    const bool has_pace = quickest_batch_seconds_.has_value();
    quickest_batch_seconds_ = std::min(spent, quickest_batch_seconds_.value_or(spent));
    const double pictures =
        run_.val_photos.Count() * std::pow(1.0 * options_.photo_size / options_.imgsz, 2);
    const double closing = closing_seconds_.value_or(
        has_pace ? *quickest_batch_seconds_ / options_.batch * pictures / 4 : 0);
    const double left = 60 * options_.minutes * (1 - done_at_start_) - run_.since_start.Seconds();
    // An epoch is begun only if there is time to close both the one before and itself.
    const int closings = batches_done % batches_per_epoch == 0 ? 2 : 1;
    done_ = AdvanceByTime(done_, spent, left - closings * closing);
    team_.Broadcast(done_);  // one clock for all
  }

  Replayer::Tensors Backpropagate(const Replayer::Tensors& inputs) const {
    std::vector<at::Tensor> outputs;
    {
      const bool mixed = options_.amp && device_.HasBf16();
      const Autocast autocast(device_.where.type(), mixed ? at::kBFloat16 : at::kFloat);
      outputs = RunGraph(graph_, optimizer_.Current(), FromBytes(inputs[0]), graph_.HeadOutputs(),
                         Mode::kTraining);
    }
    const at::Tensor losses = ComputeLoss(outputs, {inputs[1], inputs[2]}, graph_.head, options_);
    losses.sum().mul(inputs[0].size(0)).backward();  // summed over the pictures, as in YOLOv5
    return {losses.detach()};
  }

  TrainingRun& run_;
  const TrainOptions& options_;
  const Graph& graph_;
  const Device& device_;
  Team& team_;
  const TrainObserver& observer_;
  Optimizer optimizer_;
  Replayer backpropagate_;
  std::shared_ptr<TorchBackend> gpu_validator_;
  double done_;
  double done_at_start_ = done_;
  Stopwatch since_advance_;
  std::optional<double> quickest_batch_seconds_;
  std::optional<double> closing_seconds_;  // for an epoch's validation and files
};

}  // namespace

void RunEpochs(TrainingRun& run, const Device& device, Team& team, const TrainObserver& observer,
               const std::function<bool()>& after_epoch) try {
  at::set_num_threads(run.threads);
  EpochRunner runner(run, device, team, observer);
  while (runner.RunEpoch(after_epoch)) {
  }
} catch (const c10::Error& error) {
  throw Error("{}", error.what_without_backtrace());
}

}  // namespace pomona
