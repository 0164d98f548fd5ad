#pragma once

#include "engine/backend.h"
#include "model/model.h"
#include "train/torch/device.h"

namespace pomona {

// Inference on LibTorch, for GPUs. Runners take turns on the device.
class TorchBackend : public Backend {
 public:
  TorchBackend(const Model& model, const Device& device, c10::ScalarType type);
  ~TorchBackend() override;

  // New weights for the same graph. Recordings stay valid, since the memory is the same.
  void Update(const Model& model);

  std::unique_ptr<Runner> MakeRunner(int threads) const override;

 private:
  struct Shared;
  class TurnTaker;

  std::unique_ptr<Shared> shared_;
};

}  // namespace pomona
