#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace pomona {

inline std::string LastSystemError() { return std::generic_category().message(errno); }

}  // namespace pomona
