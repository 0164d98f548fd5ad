#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/files.h"

namespace pomona {

// Finds the photo that a file means by a name or a path, which may be from another machine and may
// lack its extension.
class PhotoLookup {
 public:
  explicit PhotoLookup(std::vector<fs::path> photos);

  // Those whose paths end most like `written`, and do not contradict it as train/a.jpg does
  // val/a.jpg.
  std::vector<int> Candidates(const std::string& written) const;
  // It throws if there are several.
  std::optional<int> Find(const std::string& written) const;

  const fs::path& operator[](int photo) const { return photos_[photo]; }

 private:
  std::vector<fs::path> photos_;
  std::unordered_map<std::string, std::vector<int>> by_ending_;
};

}  // namespace pomona
