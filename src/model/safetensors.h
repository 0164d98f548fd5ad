#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "model/tensor.h"

namespace pomona {

using Metadata = std::map<std::string, std::string>;

// The content of a safetensors file whose tensors are F32, or I8 that is read into floats.
struct TensorFile {
  Weights tensors;
  Metadata metadata;
};

// The tensors in `whole` are stored as I8, which must hold their values.
std::string EncodeSafetensors(const TensorFile& file, const std::set<std::string>& whole = {});
// `check` sees the metadata before any tensor is read.
TensorFile DecodeSafetensors(
    std::string_view bytes,
    const std::function<void(const Metadata&)>& check = [](const Metadata& /*metadata*/) {});

}  // namespace pomona
