#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <string>

#include "engine/feature_map.h"
#include "image/image.h"

namespace pomona {

using TorchWeights = std::map<std::string, at::Tensor>;

// Maps and convolution weights are stored channels-last, which convolutions run faster on.
at::MemoryFormat LayoutFor(const Dimensions& shape);

// Copies.
TorchWeights ToTorch(const Weights& weights, c10::Device device = c10::kCPU);
Weights FromTorch(const TorchWeights& weights);
Tensor FromTorch(const at::Tensor& tensor);

// On the argument's own memory. A map becomes [1, channels, height, width].
at::Tensor ViewOf(const Tensor& tensor);
at::Tensor ViewOf(const FeatureMap& map);

// From bytes [pictures, height, width, 3] to floats [pictures, 3, height, width] from 0 to 1.
at::Tensor FromBytes(const at::Tensor& bytes);
// The same, from pictures of one size.
at::Tensor StackImages(std::span<const Image> images);

// For kernels of our own, on the CPU. Maps are [pictures, channels, height, width].
at::Tensor NewMaps(at::IntArrayRef shape);
inline float* FloatsOf(const at::Tensor& tensor) { return static_cast<float*>(tensor.data_ptr()); }
// `maps` itself if all its pixels lie evenly spaced, as in a slice of a concatenation; else a copy.
at::Tensor WithPixelRows(const at::Tensor& maps);
// The pixels of such maps, through all the pictures.
Rows PixelsOf(const at::Tensor& maps);

}  // namespace pomona
