#pragma once

#include <dirent.h>

#include <memory>
#include <string_view>

#include "core/files.h"

namespace pomona {

// Makes the folder for one run's results: `requested`, which must be new or empty, or the next
// numbered folder under runs/`command` if `requested` is empty.
fs::path CreateRunFolder(const fs::path& requested, std::string_view command);

// Whether CreateRunFolder made this folder. Searches for photos pass over such folders, so that
// annotated pictures never become input by accident.
bool IsRunFolder(const fs::path& folder);

// Keeps a second process from working in a folder, for as long as this object or its process lives.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);

 private:
  std::unique_ptr<DIR, int (*)(DIR*)> folder_;
};

}  // namespace pomona
