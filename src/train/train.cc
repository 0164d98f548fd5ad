#include "train/train.h"

#include <optional>

#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "interchange/load_model.h"
#include "model/architecture.h"
#include "model/model_file.h"
#include "model/transfer.h"
#include "train/anchors.h"
#include "train/module.h"

namespace pomona {
namespace {

struct Splits {
  Split train;
  Split val;
};

Splits LoadSplits(const TrainOptions& options, const TrainObserver& observer) {
  Splits splits{LoadSplit(options.data, "train"), LoadSplit(options.data, "val")};
  if (splits.train.class_names != splits.val.class_names) {
    throw Error("{}: train and val name different classes", options.data);
  }
  for (const Split* split : {&splits.train, &splits.val}) {
    std::ranges::for_each(split->warnings, observer.on_warning);
  }
  return splits;
}

// Every box's size in the pixels that the network sees.
std::vector<Anchor> BoxSizes(const PhotoStore& photos) {
  std::vector<Anchor> sizes;
  for (int index = 0; index < photos.Count(); ++index) {
    for (const Label& label : photos.Labels(index))
      sizes.push_back({label.box.Width(), label.box.Height()});
  }
  return sizes;
}

TrainingRun LoadPhotos(const fs::path& folder, Checkpoint state, const Splits& splits,
                       const TrainObserver& observer) {
  const TrainOptions options = state.options;
  ThreadPool pool(options.threads);
  size_t cache_bytes = options.cache_mb * kMebibyte;
  const auto load = [&](const Split& split, std::string_view name) {
    PhotoStore photos(split.samples, options.imgsz, cache_bytes, pool);
    cache_bytes -= photos.CachedBytes();
    std::ranges::for_each(photos.Failures(), observer.on_warning);
    const int64_t boxes = std::ssize(BoxSizes(photos));
    if (boxes == 0)
      throw Error("{}: '{}' has no readable photo with a labelled fruit", options.data, name);
    observer.on_note(fmt::format("{}: {}, {}", name, Counted(photos.Count(), "photo"),
                                 Counted(boxes, "box", "boxes")));
    return photos;
  };
  return {folder, std::move(state), load(splits.train, "train"), load(splits.val, "val")};
}

// Also settles the options that depend on the starting weights.
Model StartingModel(TrainOptions& options, const std::vector<std::string>& class_names,
                    const TrainObserver& observer) {
  std::optional<Model> pretrained;
  if (options.weights != "none") pretrained = LoadModel(options.weights);
  if (options.arch.empty()) options.arch = pretrained ? pretrained->architecture : "yolov5-n";
  if (options.box_loss.empty()) options.box_loss = DefaultBoxLoss(options.arch);

  Model model = BuildModel(ParseArchitecture(options.arch), class_names, options.seed);
  model.input_size = options.imgsz;
  observer.on_note(fmt::format("{}: {} parameters, {} loss", model.architecture,
                               CountParameters(model.graph), options.box_loss));
  if (pretrained) {
    const TransferSummary transfer = TransferWeights(*pretrained, model);
    observer.on_note(fmt::format("loaded {} of {} tensors from {}", transfer.tensors,
                                 transfer.total_tensors, options.weights));
  }
  return model;
}

void RefitAnchors(TrainingRun& run, const TrainObserver& observer) {
  const AnchorSummary anchors =
      FitAnchors(BoxSizes(run.train_photos), run.state.options.seed, run.state.model.graph.head);
  observer.on_note(
      anchors.coverage > anchors.coverage_before
          ? fmt::format("fitted new anchors: they cover {:.1f}% of the boxes, up from {:.1f}%",
                        100 * anchors.coverage, 100 * anchors.coverage_before)
          : fmt::format("the anchors cover {:.1f}% of the boxes", 100 * anchors.coverage));
}

bool IsOutOfPatience(const Checkpoint& state) {
  return state.options.patience > 0 && !state.history.empty() &&
         state.history.back().epoch - BestEpoch(state.history).epoch >= state.options.patience;
}

bool HasWorkLeft(const Checkpoint& state) {
  return std::ssize(state.history) < state.options.epochs && !IsOutOfPatience(state);
}

// The checkpoint is the point of no return. A run killed before it repeats the epoch, and one
// killed after it writes the log again.
void Save(const TrainingRun& run) {
  const std::vector<EpochRecord>& history = run.state.history;
  if (!history.empty() && &BestEpoch(history) == &history.back()) {
    SaveModel(run.folder / kBestModelName, run.state.model);
  }
  SaveCheckpoint(run.folder / kCheckpointName, run.state);
  WriteFile(run.folder / "results.csv", HistoryCsv(history));
  WriteFile(run.folder / "args.yaml", ToYaml(run.state.options));
}

TrainSummary RunToEnd(EpochLoop& run_epochs, TrainingRun& run, const TrainObserver& observer) {
  const Checkpoint& state = run.state;
  Save(run);
  if (HasWorkLeft(state)) {
    run_epochs(run, observer, [&] {
      Save(run);
      observer.on_epoch(state.history.back());
      return HasWorkLeft(state);
    });
  }
  return {run.folder, state.history, std::ssize(state.history) < state.options.epochs,
          static_cast<int>(run.train_photos.Failures().size() + run.val_photos.Failures().size())};
}

}  // namespace

TrainSummary Train(const TrainOptions& options, const fs::path& folder,
                   const TrainObserver& observer) {
  Validate(options);
  const Splits splits = LoadSplits(options, observer);
  Checkpoint state{.options = options};
  state.options.data = FullPath(options.data);  // to resume from anywhere
  state.model = StartingModel(state.options, splits.train.class_names, observer);
  state.weights = state.model.weights;
  EpochLoop* const run_epochs = LoadTrainingModule();

  const fs::path created = CreateRunFolder(folder, "train");
  const FolderLock lock(created);
  TrainingRun run = LoadPhotos(created, std::move(state), splits, observer);
  if (options.autoanchor) RefitAnchors(run, observer);
  return RunToEnd(*run_epochs, run, observer);
}

TrainSummary Resume(const fs::path& folder, const Settings& changes,
                    const TrainObserver& observer) {
  const FolderLock lock(folder);
  Checkpoint state = LoadCheckpoint(folder / kCheckpointName);
  Settings settings = SettingsOf(state.options);
  for (const auto& [name, value] : changes) {
    if (name != "data" && name != "device" && name != "threads" && name != "cache-mb") {
      throw UsageError("--{} cannot change in a resumed run; start a new one from its --weights",
                       name);
    }
    settings[name] = name == "data" ? FullPath(value).string() : value;
  }
  state.options = OptionsFrom(settings);
  const Splits splits = LoadSplits(state.options, observer);
  if (splits.train.class_names != state.model.class_names) {
    throw Error("{}: its classes have changed since this run began", state.options.data);
  }
  observer.on_note(
      fmt::format("resuming after epoch {} of {}", state.history.size(), state.options.epochs));
  TrainingRun run = LoadPhotos(folder, std::move(state), splits, observer);
  return RunToEnd(*LoadTrainingModule(), run, observer);
}

}  // namespace pomona
