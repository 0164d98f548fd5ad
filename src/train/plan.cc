#include "train/plan.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "core/error.h"
#include "image/image_file.h"
#include "model/shapes.h"

namespace pomona {
namespace {

// The finest usual head has cells of 8 pixels. Fruit of less than two cells are mostly missed, and
// more than three gains little for the time that it costs.
constexpr float kTooSmall = 16;
constexpr float kLargeEnough = 24;
constexpr int kMaxPhotoSize = 4096;
constexpr size_t kPhotosMeasured = 16;

}  // namespace

int ChoosePhotoSize(const Split& split, int imgsz) {
  std::vector<const Sample*> labelled;
  for (const Sample& sample : split.samples) {
    if (!sample.labels.empty()) labelled.push_back(&sample);
  }
  std::vector<float> long_sides;
  std::vector<float> fruit_shares;  // of the photo's long side
  for (size_t index = 0; index < labelled.size();
       index += DivideUp(labelled.size(), kPhotosMeasured)) {
    try {
      const cv::Size2f size = ReadPhoto(labelled[index]->image, kHeaderOnly).size;
      long_sides.push_back(std::max(size.width, size.height));
      for (const Label& label : LabelsInPixels(labelled[index]->labels, size)) {
        fruit_shares.push_back(std::sqrt(label.box.Area()) / long_sides.back());
      }
    } catch (const Error&) {
      continue;  // reported when the photos are loaded
    }
  }
  if (fruit_shares.empty() || Median(fruit_shares) * static_cast<float>(imgsz) >= kTooSmall)
    return imgsz;
  const float wanted =
      std::min({kLargeEnough / Median(fruit_shares), Median(long_sides), float{kMaxPhotoSize}});
  return std::max(imgsz, RoundToInt(wanted / 32) * 32);
}

int CropsPerPhoto(const PhotoStore& photos, int imgsz) {
  double crops = 0;
  for (int index = 0; index < photos.Count(); ++index) {
    const cv::Size2d size = photos.Size(index);
    crops += std::max(1.0, size.width / imgsz) * std::max(1.0, size.height / imgsz);
  }
  return RoundToInt(crops / photos.Count());
}

int UsualBatch(const TrainOptions& options, bool on_gpu, int threads) {
  constexpr int kMostOnCpu = 8;
  if (on_gpu) return 16;
  if (!UsesCollages(options)) return kMostOnCpu;
  // Two collages of 640 pixels hold enough fruit and variety for a step.
  const int pairs = RoundToInt(std::pow(640.0 / options.imgsz, 2));
  return std::clamp(std::max(2 * pairs, threads), 2, kMostOnCpu);
}

// Every node's output, as if the backward pass needed them all. Fusion saves more than gradients
// add.
uint64_t BytesPerPicture(const Graph& graph, int imgsz) {
  uint64_t floats = 0;
  for (const Shape& shape : InferShapes(graph, imgsz, imgsz)) {
    floats += static_cast<uint64_t>(shape.Pixels()) * shape.channels;
  }
  return floats * sizeof(float);
}

int FitBatch(int preferred, const Graph& graph, int imgsz, uint64_t free_bytes) {
  // Weights, gradients, momentum and average, and copies of them while a checkpoint is written.
  const uint64_t fixed_bytes = 12 * sizeof(float) * CountParameters(graph);
  int batch = preferred;
  while (batch > 1 && fixed_bytes + batch * BytesPerPicture(graph, imgsz) > free_bytes) batch /= 2;
  return batch;
}

}  // namespace pomona
