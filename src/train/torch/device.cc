#include "train/torch/device.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include "core/error.h"
#include "core/text.h"
#include "train/module.h"

namespace pomona {

Device Device::Open(const std::string& name, int default_index) {
  const std::string library = "libpomona_cuda.so";
  if (name == "cpu" || (name == "auto" && !HasLibrary(library))) return {};
  if (!HasLibrary(library)) {
    throw Error(
        "--device {}: this build has no CUDA support. ./run adds it where nvidia-smi lists a GPU, "
        "or where POMONA_CUDA=1 is set",
        name);
  }
  const Gpus* gpus = reinterpret_cast<decltype(&PomonaGpus)>(
      LoadSymbol(library, "PomonaGpus", Binding::kOwnFirst, "the CUDA module does not load"))();
  if (name == "auto" && gpus->Count() == 0) return {};
  const int index = name.starts_with("cuda:") ? std::stoi(name.substr(5)) : default_index;
  if (index >= gpus->Count()) {
    throw Error("--device {} needs GPU {}, but CUDA sees {}", name, index,
                Counted(gpus->Count(), "GPU"));
  }
  if (gpus->Capability(index) < 75) {
    if (name == "auto") return {};
    throw Error("--device {}: CUDA 13 has no code for the {}; it needs Turing or later", name,
                gpus->Name(index));
  }
  gpus->Select(index);
  at::globalContext().setBenchmarkCuDNN(true);  // shapes repeat, so trying each algorithm pays
  return {c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(index)), gpus};
}

Autocast::Autocast(c10::DeviceType device, c10::ScalarType type) : device_(device) {
  if (type == c10::kFloat) return;
  at::autocast::set_autocast_dtype(device, type);
  // A cached cast would be missing from a recording, which would then keep the old weights.
  at::autocast::set_autocast_cache_enabled(false);
  at::autocast::set_autocast_enabled(device, true);
}

Autocast::~Autocast() { at::autocast::set_autocast_enabled(device_, false); }

}  // namespace pomona
