#include "detect/pipeline.h"

#include "core/error.h"
#include "detect/decode.h"
#include "detect/nms.h"
#include "detect/tiles.h"
#include "engine/engine.h"
#include "image/image_file.h"
#include "model/shapes.h"

namespace pomona {
namespace {

// A fruit too large for the overlap is found in a copy this much smaller.
constexpr int kLevelRatio = 4;
// A model trained on crops has a larger input size, and needs no tiles that large.
constexpr int kMaxTileSide = 1280;

std::vector<Fruit> InPhoto(std::vector<Fruit> fruits, const Letterbox& letterbox) {
  for (Fruit& fruit : fruits) fruit.box = letterbox.PhotoFromInput(fruit.box);
  return fruits;
}

// In input pixels. The network pomona sees too little around each cell to be sure of larger fruit.
constexpr int kLargeFruit = 160;
constexpr float kMaxShareOfPhoto = 0.8F;

float Checked(float share, std::string_view name) {
  if (!(share >= 0 && share <= 1)) throw UsageError("the {} {} is not from 0 to 1", name, share);
  return share;
}

}  // namespace

Pipeline::Pipeline(const Model& model, const DetectOptions& options)
    : backend_(options.backend ? options.backend : std::make_shared<Engine>(model)),
      head_(model.graph.head),
      framer_(model, options.tile ? options.input_size.value_or(kFullSize) : options.input_size),
      tile_side_(options.tile ? std::min(model.input_size, kMaxTileSide) : 0),
      confidence_(Checked(options.confidence.value_or(model.confidence), "confidence")),
      nms_iou_(Checked(options.nms_iou.value_or(model.nms_iou), "NMS overlap")) {
  const int side = options.input_size.value_or(model.input_size);
  if (side < 32 || side > kMaxInputSide)
    throw UsageError("the input size {} is not from 32 to {}", side, kMaxInputSide);
}

Pipeline Pipeline::WithConfidence(float confidence) const {
  Pipeline copy = *this;
  copy.confidence_ = Checked(confidence, "confidence");
  return copy;
}

std::vector<Fruit> Pipeline::Detect(const Photo& photo, Runner& runner) const {
  if (tile_side_ > 0) return Settle(InTiles(photo, runner));
  const Letterbox letterbox = framer_.Whole(photo);
  std::vector<Fruit> fruits = InPhoto(Candidates(runner.Run(letterbox.input)), letterbox);
  AddLargeFruit(letterbox, runner, fruits);
  return Settle(std::move(fruits));
}

std::vector<Fruit> Pipeline::InTiles(const Photo& photo, Runner& runner) const {
  std::vector<Fruit> fruits;
  Photo level = photo;
  int side = DecodeSide() != kFullSize
                 ? DecodeSide()
                 : std::max({photo.size.width, photo.size.height, tile_side_});
  for (float min_fruit = 0;;) {
    const Letterbox letterbox = framer_.At(level, side);
    for (const Tile& tile : LayTiles(letterbox.input.size(), tile_side_)) {
      for (Fruit fruit : Candidates(runner.Run(letterbox.input(tile.area)))) {
        const Box box =
            fruit.box.Shifted(static_cast<float>(tile.area.x), static_cast<float>(tile.area.y));
        if (!tile.Keeps(box) || std::max(box.Width(), box.Height()) < min_fruit) continue;
        fruit.box = letterbox.PhotoFromInput(box);
        fruits.push_back(fruit);
      }
    }
    if (side <= tile_side_) {
      AddLargeFruit(letterbox, runner, fruits);
      return fruits;
    }
    const int next = std::max(side / kLevelRatio, tile_side_);
    // Smaller ones were surely whole in a tile, where they were seen better.
    min_fruit =
        0.75F * static_cast<float>(TileOverlap(tile_side_) * next) / static_cast<float>(side);
    side = next;
    level.pixels = Thumbnail(level.pixels, side);
  }
}

// It costs a sixteenth of the work.
std::optional<Letterbox> Pipeline::SecondPass(const Letterbox& first) const {
  const int side = std::max(first.content.width, first.content.height);
  if (!IsAnchorFree() || side < 2 * kLargeFruit) return {};
  Letterbox small =
      MakeLetterbox(first.input(first.content), side / kLevelRatio, head_.back().stride);
  small.photo_size = first.photo_size;
  return small;
}

void Pipeline::AddLargeFruit(const Letterbox& letterbox, Runner& runner,
                             std::vector<Fruit>& fruits) const {
  const std::optional<Letterbox> small = SecondPass(letterbox);
  if (!small) return;
  for (Fruit fruit : Candidates(runner.Run(small->input))) {
    if (std::max(fruit.box.Width(), fruit.box.Height()) * kLevelRatio < kLargeFruit) continue;
    fruit.box = small->PhotoFromInput(fruit.box);
    // This small, any plain picture is a blob. A fruit leaves room for its outline to show.
    if (fruit.box.Area() < kMaxShareOfPhoto * cv::Size2f(small->photo_size).area())
      fruits.push_back(fruit);
  }
}

std::vector<Fruit> Pipeline::Candidates(std::span<const FeatureMap> outputs) const {
  return DecodeHeads(outputs, head_,
                     IsAnchorFree() ? std::min(confidence_, kMinAveragedScore) : confidence_);
}

std::vector<Fruit> Pipeline::Settle(std::vector<Fruit> fruits) const {
  // A box that lay wholly in the padding has been clipped to nothing.
  std::erase_if(fruits, [](const Fruit& fruit) { return !(fruit.box.Area() > 0); });
  if (!IsAnchorFree()) return SuppressOverlaps(std::move(fruits), nms_iou_);
  fruits = MergeOverlaps(std::move(fruits), nms_iou_);
  std::erase_if(fruits, [&](const Fruit& fruit) { return fruit.score < confidence_; });
  return fruits;
}

double ExtraShrinking(const Model& model, cv::Size photo) {
  return static_cast<double>(std::max(photo.width, photo.height)) /
         (model.photo_side > 0 ? model.photo_side : model.input_size);
}

}  // namespace pomona
