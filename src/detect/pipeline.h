#pragma once

#include <optional>
#include <span>
#include <vector>

#include "detect/framer.h"
#include "engine/backend.h"
#include "model/model.h"
#include "pomona/box.h"

namespace pomona {

// What is left unset comes from the model.
struct DetectOptions {
  std::optional<int> input_size;  // the long side that photos are resized to
  std::optional<float> confidence;
  std::optional<float> nms_iou;
  std::shared_ptr<const Backend> backend;  // made from the same model; by default the CPU engine
  // Look at photos in tiles of the model's size, at full resolution unless `input_size` is set.
  bool tile = false;
};

// Photo in, fruit out. It never changes, so threads may share it if each has its own Runner.
class Pipeline {
 public:
  explicit Pipeline(const Model& model, const DetectOptions& options = {});

  std::unique_ptr<Runner> MakeRunner(int threads) const { return backend_->MakeRunner(threads); }

  // A copy, which shares the backend and so the Runners.
  Pipeline WithConfidence(float confidence) const;
  float Confidence() const { return confidence_; }

  // For ReadPhoto.
  int DecodeSide() const { return framer_.DecodeSide(); }

  // Best score first, in the photo's pixels.
  std::vector<Fruit> Detect(const Photo& photo, Runner& runner) const;
  std::vector<Fruit> Detect(const Image& photo, Runner& runner) const {
    return Detect(Photo{photo, photo.size()}, runner);
  }

  // What the network is shown, without tiles, for callers that also want its raw outputs.
  Letterbox Prepare(const Photo& photo) const { return framer_.Whole(photo); }
  Letterbox Prepare(const Image& photo) const { return Prepare(Photo{photo, photo.size()}); }
  // The small copy in which it looks for large fruit, if it does.
  std::optional<Letterbox> SecondPass(const Letterbox& first) const;

 private:
  // These two give candidates, in the photo's pixels.
  std::vector<Fruit> InTiles(const Photo& photo, Runner& runner) const;
  void AddLargeFruit(const Letterbox& letterbox, Runner& runner, std::vector<Fruit>& fruits) const;

  std::vector<Fruit> Candidates(std::span<const FeatureMap> outputs) const;
  std::vector<Fruit> Settle(std::vector<Fruit> fruits) const;
  bool IsAnchorFree() const { return head_[0].anchor_free; }

  std::shared_ptr<const Backend> backend_;
  std::vector<HeadLevel> head_;
  Framer framer_;
  int tile_side_;  // 0 for none
  float confidence_;
  float nms_iou_;
};

// How many times more `photo` is shrunk, at the model's input size, than its training photos were.
// A model that does not know theirs is taken to have seen them at full resolution.
double ExtraShrinking(const Model& model, cv::Size photo);

}  // namespace pomona
