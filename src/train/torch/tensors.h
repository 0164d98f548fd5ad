#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <string>

#include "engine/feature_map.h"
#include "image/image.h"

namespace pomona {

using TorchWeights = std::map<std::string, at::Tensor>;

// Copies. Four-dimensional tensors are stored channels-last, which convolutions run faster on.
TorchWeights ToTorch(const Weights& weights);
Weights FromTorch(const TorchWeights& weights);
Tensor FromTorch(const at::Tensor& tensor);

// [pictures, 3, height, width] from 0 to 1. The pictures are all of one size.
at::Tensor StackImages(std::span<const Image> images);

// [1, channels, height, width], on the map's own memory.
at::Tensor ViewOf(const FeatureMap& map);

}  // namespace pomona
