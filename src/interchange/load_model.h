#pragma once

#include "core/files.h"
#include "model/model.h"

namespace pomona {

// In place of a path, the model that is installed with the program.
inline constexpr const char* kStarter = "starter";

// A Pomona model or checkpoint, or a YOLOv5 .pt, told apart by content.
Model LoadModel(const fs::path& path);

}  // namespace pomona
