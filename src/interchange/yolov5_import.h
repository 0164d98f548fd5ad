#pragma once

#include <string_view>

#include "model/model.h"

namespace pomona {

// Reads a YOLOv5 n, s or m detection checkpoint (v5.0 to v7.0) without Python. A network that
// differs from the stock ones is refused, since it would give plausible wrong boxes.
Model ImportYolov5(std::string_view bytes);

}  // namespace pomona
