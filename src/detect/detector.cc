#include "detect/detector.h"

#include "detect/decode.h"
#include "detect/nms.h"
#include "engine/engine.h"
#include "image/equalize.h"

namespace pomona {

Detector::Detector(const Model& model, const DetectOptions& options)
    : backend_(options.backend ? options.backend : std::make_shared<Engine>(model)),
      head_(model.graph.head),
      input_size_(options.input_size.value_or(model.input_size)),
      confidence_(options.confidence.value_or(model.confidence)),
      nms_iou_(options.nms_iou.value_or(model.nms_iou)),
      equalize_(model.equalize) {}

std::vector<Fruit> Detector::Detect(const Image& photo, Runner& runner) const {
  const Letterbox letterbox = Prepare(photo);
  return Interpret(runner.Run(letterbox.input), letterbox);
}

Letterbox Detector::Prepare(const Image& photo) const {
  const Image resized = ResizeLongSide(photo, input_size_);
  Letterbox letterbox =
      MakeLetterbox(equalize_ ? Equalized(resized) : resized, input_size_, head_.back().stride);
  letterbox.photo_size = photo.size();
  return letterbox;
}

std::vector<Fruit> Detector::Interpret(std::span<const FeatureMap> outputs,
                                       const Letterbox& letterbox) const {
  std::vector<Fruit> fruits = DecodeHeads(outputs, head_, confidence_);
  for (Fruit& fruit : fruits) fruit.box = letterbox.PhotoFromInput(fruit.box);
  // A box that lay wholly in the padding has been clipped to nothing.
  std::erase_if(fruits, [](const Fruit& fruit) { return !(fruit.box.Area() > 0); });
  return SuppressOverlaps(std::move(fruits), nms_iou_);
}

}  // namespace pomona
