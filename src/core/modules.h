#pragma once

#include <cstdint>
#include <string>

namespace pomona {

// kOwnFirst has a library call its own dependencies before what the process has loaded already.
enum class Binding : uint8_t { kUsual, kOwnFirst };

// The address of `symbol` in the installed lib/`library`. The library stays loaded, since its
// threads may outlive any one use. `remedy` starts the message if it does not load.
void* LoadSymbol(const std::string& library, const char* symbol, Binding binding,
                 const char* remedy);
bool HasLibrary(const std::string& library);

}  // namespace pomona
