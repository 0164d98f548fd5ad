#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

namespace pomona {

// Bad input or a failed operation. The message is written for the user.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A wrong option or name, as opposed to a wrong file.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Runs `action` and puts the file's name before any failure, so that parsers need not know it.
template <typename Action>
auto NamingFile(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

}  // namespace pomona
