#include "core/modules.h"

#include <dlfcn.h>

#include <cstdlib>

#include "core/error.h"
#include "core/files.h"

namespace pomona {
namespace {

fs::path LibraryPath(const std::string& library) { return InstalledFile("lib/" + library); }

}  // namespace

bool HasLibrary(const std::string& library) { return fs::exists(LibraryPath(library)); }

void* LoadSymbol(const std::string& library, const char* symbol, const char* remedy) {
  // OpenCV has loaded the system's BLAS, which is often the slow reference one, and without deep
  // binding LibTorch would call that in place of its own. But a preloaded allocator must keep all
  // of its calls, and video has no need of it.
  const bool is_deep = std::getenv("LD_PRELOAD") == nullptr && library != "libpomona_video.so";
  const int binding = is_deep ? RTLD_DEEPBIND : 0;
  void* handle = dlopen(LibraryPath(library).c_str(), RTLD_LAZY | RTLD_LOCAL | binding);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) throw Error("{} ({})", remedy, dlerror());
  return address;
}

}  // namespace pomona
