#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "model/tensor.h"

namespace pomona {

// The content of a safetensors file whose tensors are F32, or I8 that is read into floats.
struct TensorFile {
  Weights tensors;
  std::map<std::string, std::string> metadata;
};

// The tensors in `whole` are stored as I8, which must hold their values.
std::string EncodeSafetensors(const TensorFile& file, const std::set<std::string>& whole = {});
TensorFile DecodeSafetensors(std::string_view bytes);

}  // namespace pomona
