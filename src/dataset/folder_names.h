#pragma once

#include <string>

#include "core/files.h"

namespace pomona {

// What the usual layouts mean by the names of their folders and files, in any case.

// The one split of a dataset that has not been split.
inline constexpr const char* kAllPhotos = "all";

// Photos that lie in a dataset, but in none of its splits.
inline constexpr const char* kUnassigned = "unassigned";

bool IsPhotoFolderName(const fs::path& name);
bool IsLabelFolderName(const fs::path& name);

// "train", "val" or "test" for a name such as Valid or train2017; else empty.
std::string SplitNamed(const std::string& name);
// The same for the first folder of `relative` that has such a name.
std::string SplitOfFolder(const fs::path& relative);
// The same for a file such as instances_val2017.json.
std::string SplitInFileName(const fs::path& file);

}  // namespace pomona
