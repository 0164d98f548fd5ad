#pragma once

#include <string>

namespace pomona {

// The address of `symbol` in the installed lib/`library`. The library stays loaded,
// since its threads may outlive any one use.
void* LoadSymbol(const std::string& library, const char* symbol, const char* remedy);
bool HasLibrary(const std::string& library);

}  // namespace pomona
