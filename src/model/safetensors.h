#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/tensor.h"

namespace pomona {

// The content of a safetensors file whose tensors are all F32.
struct TensorFile {
  Weights tensors;
  std::map<std::string, std::string> metadata;
};

std::string EncodeSafetensors(const TensorFile& file);
TensorFile DecodeSafetensors(std::string_view bytes);

}  // namespace pomona
