#include "detect/detector.h"

#include "detect/decode.h"
#include "detect/nms.h"
#include "detect/tiles.h"
#include "engine/engine.h"
#include "image/image_file.h"

namespace pomona {
namespace {

// A fruit too large for the overlap is found in a copy this much smaller.
constexpr int kLevelRatio = 4;
// A model trained on crops has a larger input size, and needs no tiles that large.
constexpr int kMaxTileSide = 1280;

}  // namespace

Detector::Detector(const Model& model, const DetectOptions& options)
    : backend_(options.backend ? options.backend : std::make_shared<Engine>(model)),
      head_(model.graph.head),
      framer_(model, options.tile ? options.input_size.value_or(kFullSize) : options.input_size),
      tile_side_(options.tile ? std::min(model.input_size, kMaxTileSide) : 0),
      confidence_(options.confidence.value_or(model.confidence)),
      nms_iou_(options.nms_iou.value_or(model.nms_iou)) {}

std::vector<Fruit> Detector::Detect(const Photo& photo, Runner& runner) const {
  if (tile_side_ > 0) return DetectInTiles(photo, runner);
  const Letterbox letterbox = framer_.Whole(photo);
  return Interpret(runner.Run(letterbox.input), letterbox);
}

std::vector<Fruit> Detector::Interpret(std::span<const FeatureMap> outputs,
                                       const Letterbox& letterbox) const {
  std::vector<Fruit> fruits = Candidates(outputs);
  for (Fruit& fruit : fruits) fruit.box = letterbox.PhotoFromInput(fruit.box);
  return Settle(std::move(fruits));
}

std::vector<Fruit> Detector::DetectInTiles(const Photo& photo, Runner& runner) const {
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
    if (side <= tile_side_) return Settle(std::move(fruits));
    const int next = std::max(side / kLevelRatio, tile_side_);
    // Smaller ones were surely whole in a tile, where they were seen better.
    min_fruit =
        0.75F * static_cast<float>(TileOverlap(tile_side_) * next) / static_cast<float>(side);
    side = next;
    level.pixels = Thumbnail(level.pixels, side);
  }
}

std::vector<Fruit> Detector::Candidates(std::span<const FeatureMap> outputs) const {
  return DecodeHeads(outputs, head_,
                     head_[0].anchor_free ? std::min(confidence_, kMinAveragedScore) : confidence_);
}

std::vector<Fruit> Detector::Settle(std::vector<Fruit> fruits) const {
  // A box that lay wholly in the padding has been clipped to nothing.
  std::erase_if(fruits, [](const Fruit& fruit) { return !(fruit.box.Area() > 0); });
  if (!head_[0].anchor_free) return SuppressOverlaps(std::move(fruits), nms_iou_);
  fruits = MergeOverlaps(std::move(fruits), nms_iou_);
  std::erase_if(fruits, [&](const Fruit& fruit) { return fruit.score < confidence_; });
  return fruits;
}

double ExtraShrinking(const Model& model, cv::Size photo) {
  return static_cast<double>(std::max(photo.width, photo.height)) /
         (model.photo_side > 0 ? model.photo_side : model.input_size);
}

}  // namespace pomona
