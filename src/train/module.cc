#include "train/module.h"

namespace pomona {

const TorchModule& LoadTorchModule() {
  void* entry = LoadSymbol("libpomona_torch.so", "PomonaTorchModule");
  return *reinterpret_cast<decltype(&PomonaTorchModule)>(entry)();
}

}  // namespace pomona
