#pragma once

#include <string>
#include <vector>

#include "interchange/onnx_builder.h"
#include "model/model.h"

namespace pomona {

inline constexpr int kOnnxOpset = 13;

struct OnnxOptions {
  // A fixed size, with a batch of one. Zeros leave the batch, height and width free.
  int height = 0;
  int width = 0;
  // Adds every layer's output under its name, and each head's raw output likewise.
  bool keep_layers = false;
};

struct OnnxExport {
  std::string bytes;
  std::vector<OnnxBuilder::Extent> input_shape;
  std::vector<OnnxBuilder::Extent> output_shape;
};

// With the names, layout and metadata of YOLOv5's own export; docs/formats.md lists them.
OnnxExport ExportOnnx(const Model& model, const OnnxOptions& options = {});

}  // namespace pomona
