#include "train/start.h"

#include <optional>

#include "core/error.h"
#include "interchange/load_model.h"
#include "model/architecture.h"
#include "model/transfer.h"
#include "train/anchors.h"
#include "train/plan.h"

namespace pomona {

Splits LoadSplits(const fs::path& data_yaml, const TrainObserver& observer) {
  Splits splits{LoadSplit(data_yaml, "train"), LoadSplit(data_yaml, "val")};
  for (const Split* split : {&splits.train, &splits.val})
    std::ranges::for_each(split->warnings, observer.on_warning);
  return splits;
}

Checkpoint StartingState(const TrainOptions& options, const Split& train,
                         const TrainObserver& observer) {
  TrainOptions settled = options;
  std::optional<Model> pretrained;
  const std::string usual = options.recipe == "default" ? "pomona-n" : "yolov5-n";
  if (settled.weights == "auto") {
    const bool fits = ParseArchitecture(options.arch.empty() ? usual : options.arch).IsPomona();
    settled.weights = fits ? kStarter : "none";
  }
  if (settled.weights != "none") pretrained = LoadModel(settled.weights);
  if (settled.arch.empty()) settled.arch = pretrained ? pretrained->architecture : usual;
  if (settled.box_loss.empty()) settled.box_loss = DefaultBoxLoss(settled.arch);
  if (settled.photo_size == 0)
    settled.photo_size = options.crops ? ChoosePhotoSize(train, options.imgsz) : options.imgsz;

  Model model = BuildModel(ParseArchitecture(settled.arch), train.class_names, options.seed);
  model.input_size = settled.photo_size;
  model.equalize = train.equalized;
  if (model.equalize)
    observer.on_note("the training photos are equalised, so the model will equalise what it sees");
  observer.on_note(fmt::format("{}: {} parameters, {} loss", model.architecture,
                               CountParameters(model.graph), settled.box_loss));
  if (pretrained) {
    const TransferSummary transfer = TransferWeights(*pretrained, model);
    observer.on_note(fmt::format("loaded {} of {} tensors from {}", transfer.tensors,
                                 transfer.total_tensors, settled.weights));
  }
  if (settled.photo_size > options.imgsz) {
    observer.on_note(
        fmt::format("the model will see photos at {} pixels, and learns from crops of {}; "
                    "--crops false shrinks them whole",
                    settled.photo_size, options.imgsz));
  }
  return {.options = settled, .model = model, .weights = model.weights};
}

void RefitAnchors(const PhotoStore& photos, Checkpoint& state, const TrainObserver& observer) {
  std::vector<Anchor> sizes;
  for (int index = 0; index < photos.Count(); ++index) {
    for (const Label& label : photos.Labels(index))
      sizes.push_back({label.box.Width(), label.box.Height()});
  }
  const AnchorSummary anchors = FitAnchors(sizes, state.options.seed, state.model.graph.head);
  observer.on_note(
      anchors.coverage > anchors.coverage_before
          ? fmt::format("fitted new anchors: they cover {:.1f}% of the boxes, up from {:.1f}%",
                        100 * anchors.coverage, 100 * anchors.coverage_before)
          : fmt::format("the anchors cover {:.1f}% of the boxes", 100 * anchors.coverage));
}

}  // namespace pomona
