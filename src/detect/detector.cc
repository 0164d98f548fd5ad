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

std::vector<Fruit> InPhoto(std::vector<Fruit> fruits, const Letterbox& letterbox) {
  for (Fruit& fruit : fruits) fruit.box = letterbox.PhotoFromInput(fruit.box);
  return fruits;
}

// In input pixels. The network pomona sees too little around each cell to be sure of larger fruit.
constexpr int kLargeFruit = 160;
constexpr float kMaxShareOfPhoto = 0.8F;

// So it looks again at a small copy, for a sixteenth of the work. `find` gives boxes in its
// argument.
template <typename Finder>
void AddLargeFruit(const Letterbox& letterbox, int multiple, const Finder& find,
                   std::vector<Fruit>& fruits) {
  const int side = std::max(letterbox.content.width, letterbox.content.height);
  if (side < 2 * kLargeFruit) return;
  Letterbox small = MakeLetterbox(letterbox.input(letterbox.content), side / kLevelRatio, multiple);
  small.photo_size = letterbox.photo_size;
  for (Fruit fruit : find(small.input)) {
    if (std::max(fruit.box.Width(), fruit.box.Height()) * kLevelRatio < kLargeFruit) continue;
    fruit.box = small.PhotoFromInput(fruit.box);
    // This small, any plain picture is a blob. A fruit leaves room for its outline to show.
    if (fruit.box.Area() < kMaxShareOfPhoto * cv::Size2f(small.photo_size).area())
      fruits.push_back(fruit);
  }
}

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
  const auto find = [&](const Image& input) { return Candidates(runner.Run(input)); };
  std::vector<Fruit> fruits = InPhoto(find(letterbox.input), letterbox);
  if (head_[0].anchor_free) AddLargeFruit(letterbox, head_.back().stride, find, fruits);
  return Settle(std::move(fruits));
}

std::vector<Fruit> Detector::Interpret(std::span<const FeatureMap> outputs,
                                       const Letterbox& letterbox) const {
  return Settle(InPhoto(Candidates(outputs), letterbox));
}

std::vector<Fruit> Detector::DetectInTiles(const Photo& photo, Runner& runner) const {
  std::vector<Fruit> fruits;
  const auto find = [&](const Image& input) { return Candidates(runner.Run(input)); };
  Photo level = photo;
  int side = DecodeSide() != kFullSize
                 ? DecodeSide()
                 : std::max({photo.size.width, photo.size.height, tile_side_});
  for (float min_fruit = 0;;) {
    const Letterbox letterbox = framer_.At(level, side);
    for (const Tile& tile : LayTiles(letterbox.input.size(), tile_side_)) {
      for (Fruit fruit : find(letterbox.input(tile.area))) {
        const Box box =
            fruit.box.Shifted(static_cast<float>(tile.area.x), static_cast<float>(tile.area.y));
        if (!tile.Keeps(box) || std::max(box.Width(), box.Height()) < min_fruit) continue;
        fruit.box = letterbox.PhotoFromInput(box);
        fruits.push_back(fruit);
      }
    }
    if (side <= tile_side_) {
      if (head_[0].anchor_free) AddLargeFruit(letterbox, head_.back().stride, find, fruits);
      return Settle(std::move(fruits));
    }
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
