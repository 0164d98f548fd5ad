#include "train/train.h"

#include <optional>

#include "core/error.h"
#include "core/memory.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "model/model_file.h"
#include "train/module.h"
#include "train/plan.h"
#include "train/start.h"

namespace pomona {
namespace {

bool HasWorkLeft(const Checkpoint& state) {
  const int patience = state.options.patience;
  const bool out_of_patience =
      patience > 0 && !state.history.empty() &&
      state.history.back().epoch - BestEpoch(state.history).epoch >= patience;
  return state.done < 1 && !out_of_patience;
}

// The checkpoint is the point of no return. A run killed before it repeats the epoch, and one
// killed after it writes the log again.
void Save(const fs::path& folder, const Checkpoint& state) {
  if (!state.history.empty() && &BestEpoch(state.history) == &state.history.back()) {
    SaveModel(folder / kBestModelName, state.model);
  }
  WriteFileDurably(folder / kCheckpointName, EncodeCheckpoint(state));
  WriteFile(folder / "results.csv", HistoryCsv(state.history));
  WriteFile(folder / "args.yaml", ToYaml(state.options));
}

// One process's part in a run. The leader decides everything and sends its state to the others,
// so machines need not share a folder.
class Participant {
 public:
  explicit Participant(const TrainObserver& observer)
      : trainer_(LoadTorchModule().make_trainer()),
        rank_(trainer_->Place()),
        observer_(IsLeader() ? observer : TrainObserver{}) {}

  TrainSummary Start(const TrainOptions& options, const fs::path& folder) {
    const DeviceInfo device = trainer_->OpenDevice(options.device);
    const Splits splits = LoadSplits(options.data, observer_);
    if (IsLeader()) {
      state_ = StartingState(options, splits.train, observer_);
      folder_ = CreateRunFolder(folder, "train");
      lock_.emplace(folder_);
    }
    ShareState(MachineSettingsOf(options));
    TrainingRun run = LoadPhotos(splits);
    if (IsLeader()) {
      state_.model.photo_side = run.train_photos.MedianFileSide();
      if (options.autoanchor && !state_.model.graph.IsAnchorFree())
        RefitAnchors(run.train_photos, state_, observer_);
      FitBatchTo(device, run.threads);
    }
    ShareState(MachineSettingsOf(options));
    return RunToEnd(run, device);
  }

  TrainSummary Resume(const fs::path& folder, const Settings& changes) {
    if (IsLeader()) {
      folder_ = folder;
      lock_.emplace(folder);
      state_ = LoadCheckpoint(folder / kCheckpointName);
    }
    ShareState(changes);
    const DeviceInfo device = trainer_->OpenDevice(state_.options.device);
    const Splits splits = LoadSplits(state_.options.data, observer_);
    if (splits.train.class_names != state_.model.class_names) {
      throw Error("{}: its classes have changed since this run began", state_.options.data);
    }
    if (splits.train.equalized != state_.model.equalize) {
      throw Error("{}: 'equalized' has changed since this run began", state_.options.data);
    }
    observer_.on_note(fmt::format("resuming after epoch {}", state_.history.size()));
    TrainingRun run = LoadPhotos(splits);
    return RunToEnd(run, device);
  }

 private:
  bool IsLeader() const { return rank_.index == 0; }

  void ShareState(const Settings& own_machine) {
    if (rank_.count > 1) {
      std::string bytes = IsLeader() ? EncodeCheckpoint(state_) : "";
      trainer_->Broadcast(bytes);
      state_ = DecodeCheckpoint(bytes);
    }
    state_.options = OnThisMachine(state_.options, own_machine);
  }

  TrainingRun LoadPhotos(const Splits& splits) const {
    const TrainOptions& options = state_.options;
    const int threads = options.threads > 0
                            ? options.threads
                            : std::max(1, ResolveThreadCount(0) / rank_.local_count);
    ThreadPool pool(threads);
    size_t cache_bytes =
        std::min(options.cache_mb * kMebibyte, AvailableMemory() / 4 / rank_.local_count);
    const auto load = [&](const std::vector<Sample>& samples, std::string_view name) {
      PhotoStore photos(samples, state_.model.input_size, cache_bytes, pool);
      cache_bytes -= photos.CachedBytes();
      std::ranges::for_each(photos.Failures(), observer_.on_warning);
      if (photos.LabelCount() == 0 && !samples.empty()) {
        throw Error("{}: '{}' has no readable photo with a labelled fruit", options.data, name);
      }
      observer_.on_note(fmt::format("{}: {}, {}", name, Counted(photos.Count(), "photo"),
                                    Counted(photos.LabelCount(), "box", "boxes")));
      return photos;
    };
    return {{},
            load(splits.train.samples, "train"),
            load(IsLeader() ? splits.val.samples : std::vector<Sample>{}, "val"),
            threads,
            since_start_,
            folder_};
  }

  void FitBatchTo(const DeviceInfo& device, int threads) {
    TrainOptions& options = state_.options;
    const int wanted =
        options.batch > 0 ? options.batch : UsualBatch(options, device.is_gpu, threads);
    // A GPU holds a recorded step's memory while it tries a step of another shape.
    const uint64_t free_bytes =
        device.is_gpu ? device.free_bytes / 2 : AvailableMemory() / rank_.local_count;
    const int fitting = FitBatch(wanted, state_.model.graph, options.imgsz, free_bytes);
    if (options.batch == 0) options.batch = fitting;
    if (options.batch > fitting) {
      observer_.on_warning(fmt::format("--batch {} may not fit in the {} MiB at hand; {} would",
                                       options.batch, free_bytes / kMebibyte, fitting));
    }
  }

  // Ranks that saw different data would wait for each other's batches, or learn other labels.
  void CheckSamePhotos(const PhotoStore& photos) {
    const std::string own =
        fmt::format("{} photos and {} boxes", photos.Count(), photos.LabelCount());
    std::string leaders = own;
    trainer_->Broadcast(leaders);
    if (own != leaders)
      throw Error("rank {} has {} to train on, but rank 0 has {}", rank_.index, own, leaders);
  }

  TrainSummary RunToEnd(TrainingRun& run, const DeviceInfo& device) {
    CheckSamePhotos(run.train_photos);
    run.state = std::move(state_);
    const Checkpoint& state = run.state;
    observer_.on_note(fmt::format("training on {}: {} of {}, batch {}", device.name,
                                  Counted(rank_.count, "rank"), Counted(run.threads, "thread"),
                                  state.options.batch));
    if (IsLeader()) Save(folder_, state);
    if (HasWorkLeft(state)) {
      trainer_->RunEpochs(run, observer_, [&] {
        Save(folder_, state);
        observer_.on_epoch(state.history.back());
        return HasWorkLeft(state);
      });
    }
    if (IsLeader() && BestEpoch(state.history).precision < state.options.min_precision) {
      observer_.on_warning(
          fmt::format("no confidence reaches --min-precision {}; the model keeps the one that "
                      "comes nearest, at {:.3f}",
                      state.options.min_precision, BestEpoch(state.history).precision));
    }
    return {.rank = rank_.index,
            .ranks = rank_.count,
            .folder = folder_,
            .options = state.options,
            .history = state.history,
            .stopped_early = state.done < 1,
            .unreadable_photos = static_cast<int>(run.train_photos.Failures().size() +
                                                  run.val_photos.Failures().size()),
            .weights_checksum = Checksum({state.weights, {}})};
  }

  Stopwatch since_start_;
  std::unique_ptr<Trainer> trainer_;
  Rank rank_;
  TrainObserver observer_;
  fs::path folder_;
  std::optional<FolderLock> lock_;
  Checkpoint state_;  // until it moves into the run
};

}  // namespace

TrainSummary Train(const TrainOptions& options, const fs::path& folder,
                   const TrainObserver& observer) {
  Validate(options);
  return Participant(observer).Start(options, folder);
}

TrainSummary Resume(const fs::path& folder, const Settings& changes,
                    const TrainObserver& observer) {
  return Participant(observer).Resume(folder, changes);
}

bool IsFinished(const fs::path& folder) {
  return fs::exists(folder / kCheckpointName) &&
         !HasWorkLeft(LoadCheckpoint(folder / kCheckpointName));
}

}  // namespace pomona
