#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/box.h"
#include "engine/backend.h"
#include "image/letterbox.h"
#include "model/model.h"

namespace pomona {

// What is left unset comes from the model.
struct DetectOptions {
  std::optional<int> input_size;  // the long side that photos are resized to
  std::optional<float> confidence;
  std::optional<float> nms_iou;
  std::shared_ptr<const Backend> backend;  // made from the same model; by default the CPU engine
};

// Photo in, fruit out. It never changes, so threads may share it if each has its own Runner.
class Detector {
 public:
  explicit Detector(const Model& model, const DetectOptions& options = {});

  std::unique_ptr<Runner> MakeRunner(int threads) const { return backend_->MakeRunner(threads); }

  // Best score first, in the photo's pixels.
  std::vector<Fruit> Detect(const Image& photo, Runner& runner) const;

  // The steps before and after the network, for callers that also want its raw outputs.
  Letterbox Prepare(const Image& photo) const;
  std::vector<Fruit> Interpret(std::span<const FeatureMap> outputs,
                               const Letterbox& letterbox) const;

 private:
  std::shared_ptr<const Backend> backend_;
  std::vector<HeadLevel> head_;
  int input_size_;
  float confidence_;
  float nms_iou_;
  bool equalize_;
};

}  // namespace pomona
