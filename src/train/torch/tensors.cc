#include "train/torch/tensors.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

namespace pomona {
namespace {

// The stride of an axis of length 1 means nothing, so take the pitch from the innermost other one.
int64_t PixelPitch(const at::Tensor& maps) {
  for (const int axis : {3, 2, 0}) {
    if (maps.size(axis) > 1) return maps.stride(axis);
  }
  return maps.size(1);
}

}  // namespace

at::MemoryFormat LayoutFor(const Dimensions& shape) {
  return shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

TorchWeights ToTorch(const Weights& weights, c10::Device device) {
  TorchWeights result;
  for (const auto& [name, tensor] : weights)
    result[name] = ViewOf(tensor).clone(LayoutFor(tensor.shape)).to(device);
  return result;
}

Weights FromTorch(const TorchWeights& weights) {
  Weights result;
  for (const auto& [name, tensor] : weights) result[name] = FromTorch(tensor);
  return result;
}

Tensor FromTorch(const at::Tensor& tensor) {
  Tensor result = Tensor::Filled(tensor.sizes().vec(), 0);
  ViewOf(result).copy_(tensor.detach());
  return result;
}

at::Tensor ViewOf(const Tensor& tensor) {
  return at::from_blob(const_cast<float*>(tensor.values.data()), tensor.shape);
}

at::Tensor ViewOf(const FeatureMap& map) {
  const int64_t pitch = map.pixels.pitch;
  return at::from_blob(map.pixels.data, {1, map.channels, map.height, map.width},
                       {pitch * map.Pixels(), 1, pitch * map.width, pitch});
}

at::Tensor FromBytes(const at::Tensor& bytes) {
  return bytes.contiguous().to(at::kFloat).mul_(1.0 / 255).permute({0, 3, 1, 2});
}

at::Tensor StackImages(std::span<const Image> images) {
  const cv::Size size = images[0].size();
  const at::Tensor bytes = at::empty({std::ssize(images), size.height, size.width, 3}, at::kByte);
  for (int64_t index = 0; index < std::ssize(images); ++index) {
    images[index].copyTo(cv::Mat(size, CV_8UC3, bytes[index].data_ptr()));
  }
  return FromBytes(bytes);
}

at::Tensor NewMaps(at::IntArrayRef shape) {
  return at::empty(shape, at::kFloat, at::MemoryFormat::ChannelsLast);
}

at::Tensor WithPixelRows(const at::Tensor& maps) {
  bool even = maps.stride(1) == 1 || maps.size(1) == 1;
  int64_t expected = PixelPitch(maps);
  for (const int axis : {3, 2, 0}) {
    even = even && (maps.size(axis) == 1 || maps.stride(axis) == expected);
    expected *= maps.size(axis);
  }
  return even ? maps : maps.contiguous(at::MemoryFormat::ChannelsLast);
}

Rows PixelsOf(const at::Tensor& maps) { return {FloatsOf(maps), PixelPitch(maps)}; }

}  // namespace pomona
