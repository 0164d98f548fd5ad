#pragma once

#include "core/files.h"
#include "model/model.h"

namespace pomona {

// In place of a path, the model that is installed with the program.
inline constexpr const char* kStarter = "starter";
// The file that a path, or that name, stands for.
fs::path ModelFileOf(const fs::path& name);

// A Pomona model or checkpoint, or a YOLOv5 .pt, told apart by content.
Model LoadModel(const fs::path& name);

}  // namespace pomona
