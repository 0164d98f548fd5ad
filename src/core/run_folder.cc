#include "core/run_folder.h"

#include <sys/file.h>

#include <algorithm>

#include "core/error.h"
#include "core/last_error.h"

namespace pomona {
namespace {

constexpr std::string_view kMarker = ".pomona-run";

bool CreateFolder(const fs::path& folder) {
  std::error_code error;
  const bool created = fs::create_directories(folder, error);
  if (error) throw Error("{}: cannot create the folder: {}", folder.string(), error.message());
  return created;
}

// A run that failed at its start leaves only the marker, and perhaps a half-written file.
bool HoldsResults(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder), [](const fs::directory_entry& entry) {
    return entry.path().filename() != kMarker && entry.path().extension() != ".partial";
  });
}

}  // namespace

fs::path CreateRunFolder(const fs::path& requested, std::string_view command) {
  fs::path folder = requested;
  if (folder.empty()) {
    for (int number = 1; folder.empty() || !CreateFolder(folder); ++number) {
      folder = fs::path("runs") / command / std::to_string(number);
    }
  } else if (!CreateFolder(folder) && HoldsResults(folder)) {
    throw Error("{}: the folder already holds files; choose a new one", folder.string());
  }
  WriteFile(folder / kMarker, "");
  return folder;
}

bool IsRunFolder(const fs::path& folder) { return fs::exists(folder / kMarker); }

FolderLock::FolderLock(const fs::path& folder) : folder_(opendir(folder.c_str()), closedir) {
  if (!folder_) throw Error("{}: {}", folder.string(), LastSystemError());
  if (flock(dirfd(folder_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("{}: another run is still working in this folder", folder.string());
  }
}

}  // namespace pomona
