#pragma once

#include "core/files.h"
#include "model/model.h"
#include "model/safetensors.h"

namespace pomona {

inline constexpr int kFormatVersion = 2;  // the newest
inline constexpr uintmax_t kMaxModelBytes = 2048 * kMebibyte;

// A model, and whatever else travels in its file: a checkpoint is a model with extras.
// docs/formats.md describes the layout.
struct ModelFile {
  Model model;
  TensorFile extras;
};

std::string_view NameOf(Op op);

// Sixteen hexadecimal digits that change with any name or value.
std::string Checksum(const TensorFile& file);

// The JSON in a file's metadata, as a model with no weights. It has not been validated.
Model ParseDescription(std::string_view text);

std::string EncodeModelFile(const Model& model, TensorFile extras = {});
ModelFile DecodeModelFile(std::string_view bytes);

void SaveModel(const fs::path& path, const Model& model);

}  // namespace pomona
