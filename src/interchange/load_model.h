#pragma once

#include "core/files.h"
#include "model/model.h"

namespace pomona {

// A Pomona model or checkpoint, or a YOLOv5 .pt, told apart by content.
Model LoadModel(const fs::path& path);

}  // namespace pomona
