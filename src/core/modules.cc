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

void* LoadSymbol(const std::string& library, const char* symbol, Binding binding,
                 const char* remedy) {
  // A preloaded allocator must keep all of its calls.
  const bool is_deep = binding == Binding::kOwnFirst && std::getenv("LD_PRELOAD") == nullptr;
  void* handle =
      dlopen(LibraryPath(library).c_str(), RTLD_LAZY | RTLD_LOCAL | (is_deep ? RTLD_DEEPBIND : 0));
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) throw Error("{} ({})", remedy, dlerror());
  return address;
}

}  // namespace pomona
