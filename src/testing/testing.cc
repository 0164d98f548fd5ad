#include "testing/testing.h"

#include <cstdlib>

namespace pomona {

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "pomona-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create {}", pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path SharedPath(const fs::path& name) {
  return fs::path(POMONA_SOURCE_DIR).parent_path() / "shared" / name;
}

}  // namespace pomona
