#include "train/module.h"

#include <dlfcn.h>

#include "core/error.h"

namespace pomona {

EpochLoop* LoadTrainingModule() {
  const fs::path path =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "libpomona_torch.so";
  // Never closed: LibTorch's threads outlive any one run.
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "PomonaRunEpochs");
  if (entry == nullptr) {
    throw Error("this build cannot train ({}); './run train …' builds what it needs", dlerror());
  }
  return reinterpret_cast<EpochLoop*>(entry);
}

}  // namespace pomona
