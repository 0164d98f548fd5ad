#include "train/module.h"

#include "core/error.h"

namespace pomona {

const TorchModule& LoadTorchModule() {
  // OpenCV has loaded the system's BLAS, which is often the slow reference one, and LibTorch would
  // call that in place of its own.
  void* entry = LoadSymbol("libpomona_torch.so", "PomonaTorchModule", Binding::kOwnFirst,
                           "this needs LibTorch: use ./run in a checkout, or install torch 2.16 "
                           "and then build the Python package");
  return *reinterpret_cast<decltype(&PomonaTorchModule)>(entry)();
}

std::shared_ptr<const Backend> OpenGpuBackend(const Model& model, const std::string& device,
                                              bool fp16) {
  if (!IsDeviceName(device)) throw UsageError("the device {} is not cpu, cuda or cuda:N", device);
  if (device == "cpu") return nullptr;
  RequireFloats(model, "use a GPU for");
  return LoadTorchModule().make_backend(model, device, fp16);
}

}  // namespace pomona
