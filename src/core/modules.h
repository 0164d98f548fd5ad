#pragma once

#include <string>

namespace pomona {

// The address of `symbol` in lib/`library` beside this program's folder. The library stays loaded,
// since its threads may outlive any one use.
void* LoadSymbol(const std::string& library, const char* symbol);
bool HasLibrary(const std::string& library);

}  // namespace pomona
