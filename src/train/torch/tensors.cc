#include "train/torch/tensors.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

namespace pomona {

TorchWeights ToTorch(const Weights& weights) {
  TorchWeights result;
  for (const auto& [name, tensor] : weights) {
    const auto layout =
        tensor.shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
    result[name] =
        at::from_blob(const_cast<float*>(tensor.values.data()), tensor.shape).clone(layout);
  }
  return result;
}

Weights FromTorch(const TorchWeights& weights) {
  Weights result;
  for (const auto& [name, tensor] : weights) result[name] = FromTorch(tensor);
  return result;
}

Tensor FromTorch(const at::Tensor& tensor) {
  Tensor result = Tensor::Filled(tensor.sizes().vec(), 0);
  at::from_blob(result.values.data(), result.shape).copy_(tensor.detach());
  return result;
}

at::Tensor StackImages(std::span<const Image> images) {
  const cv::Size size = images[0].size();
  const at::Tensor batch = at::empty({std::ssize(images), size.height, size.width, 3});
  for (int64_t index = 0; index < std::ssize(images); ++index) {
    images[index].convertTo(cv::Mat(size, CV_32FC3, batch[index].data_ptr()), CV_32F, 1.0 / 255);
  }
  return batch.permute({0, 3, 1, 2});
}

at::Tensor ViewOf(const FeatureMap& map) {
  const int64_t pitch = map.pixels.pitch;
  return at::from_blob(map.pixels.data, {1, map.channels, map.height, map.width},
                       {pitch * map.Pixels(), 1, pitch * map.width, pitch});
}

}  // namespace pomona
