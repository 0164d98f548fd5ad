#include "pomona/detector.h"

#include "api/runner_pool.h"
#include "detect/pipeline.h"
#include "image/image_file.h"
#include "image/views.h"
#include "interchange/load_model.h"
#include "train/module.h"

namespace pomona {

class Detector::State {
 public:
  State(const Model& model, const DetectorOptions& options)
      : class_names(model.class_names),
        tiles(options.tile),
        pipeline(model, {.input_size = options.input_size,
                         .confidence = options.confidence,
                         .nms_iou = options.nms_iou,
                         .backend = OpenGpuBackend(model, options.device, /*fp16=*/false),
                         .tile = options.tile}),
        runners_(pipeline, options.threads) {}

  std::vector<Fruit> Detect(const Photo& photo, std::optional<float> confidence) {
    return pipeline.WithConfidence(confidence.value_or(pipeline.Confidence()))
        .Detect(photo, *runners_.Borrow());
  }

  const std::vector<std::string> class_names;
  const bool tiles;
  const Pipeline pipeline;

 private:
  RunnerPool runners_;
};

Detector::Detector(const fs::path& model, const DetectorOptions& options)
    : state_(std::make_shared<State>(LoadModel(model), options)) {}

std::vector<Fruit> Detector::Detect(const ImageView& image, std::optional<float> confidence) const {
  cv::Mat pixels = Wrap(image);
  const cv::Size size = pixels.size();
  // Resized first, so that only the network's input has its channels reordered.
  if (!state_->tiles && image.format != PixelFormat::kRgb)
    pixels = ResizeLongSide(pixels, state_->pipeline.DecodeSide());
  return state_->Detect({ToRgb(pixels, image.format), size}, confidence);
}

std::vector<Fruit> Detector::Detect(const fs::path& photo, std::optional<float> confidence) const {
  return state_->Detect(ReadPhoto(photo, state_->pipeline.DecodeSide()), confidence);
}

const std::vector<std::string>& Detector::ClassNames() const { return state_->class_names; }

float Detector::Confidence() const { return state_->pipeline.Confidence(); }

}  // namespace pomona
