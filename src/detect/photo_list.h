#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/files.h"

namespace pomona {

struct ListedPhoto {
  fs::path source;
  // For its results: relative, without an extension, and unique. It mirrors the source's folders.
  std::string name;
};

struct PhotoList {
  std::vector<ListedPhoto> photos;
  std::vector<std::string> failures;  // sources that are missing or hold no photos
};

// Expands files and folders, in the order given. A photo named twice is listed once.
PhotoList ListPhotos(std::span<const fs::path> sources, bool whole_folders = false);

}  // namespace pomona
