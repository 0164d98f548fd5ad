#pragma once

#include <memory>

#include "core/modules.h"
#include "core/stopwatch.h"
#include "dataset/photo_store.h"
#include "detect/decode.h"
#include "engine/backend.h"
#include "train/checkpoint.h"
#include "train/train.h"

namespace pomona {

// The border between the program and the module that holds LibTorch.

// A run that is ready for its next epoch.
struct TrainingRun {
  Checkpoint state;
  PhotoStore train_photos;
  PhotoStore val_photos;  // empty on all ranks but the first
  int threads = 1;        // this process's
  Stopwatch since_start;
  fs::path folder;
};

// This process's place among those that train together.
struct Rank {
  int index = 0;  // rank 0 leads: it alone validates, reports and writes files
  int count = 1;
  int local_index = 0;  // on this machine
  int local_count = 1;
};

struct DeviceInfo {
  std::string name;
  bool is_gpu = false;
  uint64_t free_bytes = 0;  // of a GPU
};

class Trainer {
 public:
  virtual ~Trainer() = default;

  virtual Rank Place() const = 0;
  // Replaces `bytes` by the leader's.
  virtual void Broadcast(std::string& bytes) = 0;
  // `name` is auto, cpu, cuda or cuda:N.
  virtual DeviceInfo OpenDevice(const std::string& name) = 0;
  // Changes run.state only between epochs. The leader calls `after_epoch` after each, and all
  // ranks stop when that says false.
  virtual void RunEpochs(TrainingRun& run, const TrainObserver& observer,
                         const std::function<bool()>& after_epoch) = 0;
};

// What to explain, and where to look.
struct HeatRequest {
  Image input;                   // letterboxed
  std::vector<HeadCell> logits;  // summed; `channel` is each logit's own
  std::vector<int> nodes;
  // LayerCAM, which weights each pixel by its own gradient, in place of Grad-CAM's mean over the
  // map.
  bool by_pixel = false;
};

struct TorchModule {
  // Under torchrun, this waits for the other ranks.
  std::unique_ptr<Trainer> (*make_trainer)();
  std::unique_ptr<Backend> (*make_backend)(const Model& model, const std::string& device,
                                           bool fp16);
  // One map for each of the request's nodes, at that node's size, not below 0 and not scaled.
  std::vector<cv::Mat1f> (*heat_maps)(const Model& model, const HeatRequest& request);
};

// All that the module exports.
extern "C" __attribute__((visibility("default"))) const TorchModule* PomonaTorchModule();

const TorchModule& LoadTorchModule();

// Null for the device "cpu", which has the engine.
std::shared_ptr<const Backend> OpenGpuBackend(const Model& model, const std::string& device,
                                              bool fp16);

}  // namespace pomona
