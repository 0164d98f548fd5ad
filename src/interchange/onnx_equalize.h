#pragma once

#include <string>

#include "interchange/onnx_builder.h"

namespace pomona {

// Adds nodes that do to `images` what Equalized does to a photo. Rows and columns that are all
// padding are neither counted nor changed.
std::string AddEqualization(OnnxBuilder& onnx, const std::string& images);

}  // namespace pomona
