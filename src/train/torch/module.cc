#include "train/module.h"

#include "train/torch/epochs.h"
#include "train/torch/heat_maps.h"
#include "train/torch/memory_pool.h"
#include "train/torch/torch_backend.h"

namespace pomona {
namespace {

class TorchTrainer : public Trainer {
 public:
  Rank Place() const override { return team_.Place(); }
  void Broadcast(std::string& bytes) override { team_.Broadcast(bytes); }

  DeviceInfo OpenDevice(const std::string& name) override {
    device_ = Device::Open(name, team_.Place().local_index);
    team_.Attach(device_);
    if (device_.gpus == nullptr) return {"the CPU"};
    return {device_.gpus->Name(device_.where.index()), true,
            device_.gpus->FreeBytes(device_.where.index())};
  }

  void RunEpochs(TrainingRun& run, const TrainObserver& observer,
                 const std::function<bool()>& after_epoch) override {
    pomona::RunEpochs(run, device_, team_, observer, after_epoch);
  }

 private:
  Team team_;
  Device device_;
};

std::unique_ptr<Trainer> MakeTrainer() {
  InstallMemoryPool();
  return std::make_unique<TorchTrainer>();
}

std::unique_ptr<Backend> MakeBackend(const Model& model, const std::string& device, bool fp16) {
  return std::make_unique<TorchBackend>(model, Device::Open(device, 0),
                                        fp16 ? at::kHalf : at::kFloat);
}

}  // namespace

const TorchModule* PomonaTorchModule() {
  static constexpr TorchModule kModule{MakeTrainer, MakeBackend, HeatMaps};
  return &kModule;
}

}  // namespace pomona
