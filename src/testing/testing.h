#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/error.h"
#include "core/files.h"

namespace pomona {

// An empty folder that is removed with the object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const fs::path& Path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

// The message of the Error that `action` throws, or "no error".
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// Real photos and weights that cannot be shipped lie in a folder beside the checkout, if anywhere.
fs::path SharedPath(const fs::path& name);

#define SKIP_WITHOUT_SHARED(name) \
  if (!fs::exists(SharedPath(name))) GTEST_SKIP() << "needs " << SharedPath(name)

}  // namespace pomona
