#include "train/torch/operations.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/adaptive_max_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/upsample_linear1d.h>
#include <ATen/ops/upsample_nearest2d.h>

#include "core/error.h"

namespace pomona {
namespace {

at::Tensor ChannelsLast(const at::Tensor& x) {
  return x.contiguous(at::MemoryFormat::ChannelsLast);
}

// [batch, pixels, channels]
at::Tensor PixelRows(const at::Tensor& x) { return x.flatten(2).transpose(1, 2); }

at::Tensor StackPhases(const at::Tensor& x) {
  const auto phase = [&](int dy, int dx) { return x.slice(2, dy, {}, 2).slice(3, dx, {}, 2); };
  return ChannelsLast(at::cat({phase(0, 0), phase(1, 0), phase(0, 1), phase(1, 1)}, 1));
}

at::Tensor AddPositions(const at::Tensor& x, const at::Tensor& rows, const at::Tensor& columns) {
  const auto resampled = [](const at::Tensor& table, int64_t length) {
    return at::upsample_linear1d(table.unsqueeze(0), {length}, /*align_corners=*/false);
  };
  return x + resampled(rows, x.size(2)).unsqueeze(3) + resampled(columns, x.size(3)).unsqueeze(2);
}

at::Tensor Attention(std::span<const at::Tensor> in, int heads) {
  const auto by_head = [&](const at::Tensor& x) {
    return PixelRows(x).contiguous().unflatten(2, {heads, -1}).transpose(1, 2);
  };
  const at::Tensor mixed =
      at::scaled_dot_product_attention(by_head(in[0]), by_head(in[1]), by_head(in[2]));
  return ChannelsLast(mixed.transpose(2, 3).reshape(in[0].sizes()));
}

// The square is expanded, since the differences themselves would take 64 times the map's memory.
at::Tensor Encode(const at::Tensor& map, const at::Tensor& codewords, const at::Tensor& smoothing) {
  const at::Tensor x = PixelRows(map);
  const at::Tensor distances =
      x.square().sum(2, true) - 2 * x.matmul(codewords.t()) + codewords.square().sum(1);
  const at::Tensor shares = (distances * smoothing).softmax(2).transpose(1, 2);
  return (shares.matmul(x) - shares.sum(2, true) * codewords).unsqueeze(3);
}

}  // namespace

at::Tensor RunNode(const Node& node, const std::vector<at::Tensor>& in, const TorchWeights& weights,
                   bool training) {
  const auto weight = [&](const char* suffix) { return weights.at(node.name + suffix); };
  const at::Tensor& x = in[0];
  switch (node.op) {
    case Op::kConv:
    case Op::kFocusConv:
      return at::conv2d(node.op == Op::kConv ? x : StackPhases(x), weight(".weight"),
                        node.bias ? weight(".bias") : at::Tensor(), node.stride, node.padding);
    case Op::kBatchNorm:
      return at::batch_norm(x, weight(".weight"), weight(".bias"), weight(".running_mean"),
                            weight(".running_var"), training, node.momentum, node.epsilon,
                            /*cudnn_enabled=*/true);
    case Op::kNormalize:
      return at::group_norm(x, 1, {}, {}, node.epsilon);
    case Op::kScale: {
      const at::Tensor scaled = x * weight(".weight").view({-1, 1, 1});
      return node.bias ? scaled + weight(".bias").view({-1, 1, 1}) : scaled;
    }
    case Op::kSilu:
      return at::silu(x);
    case Op::kRelu:
      return x.relu();
    case Op::kSigmoid:
      return x.sigmoid();
    case Op::kGelu:
      return at::gelu(x);
    case Op::kMaxPool:
      return at::max_pool2d(x, node.kernel, 1, node.kernel / 2);
    case Op::kUpsample:
      return at::upsample_nearest2d(x, {2 * x.size(2), 2 * x.size(3)});
    case Op::kConcat:
      return at::cat(in, 1);
    case Op::kAdd:
      return x + in[1];
    case Op::kMultiply:
      return x * in[1];
    case Op::kMeanOverSpace:
      return x.mean({2, 3}, true);
    case Op::kMaxOverSpace:
      // Pooling is the quickest way on a CPU, but on a GPU one thread would do a whole map.
      return x.is_cpu() ? std::get<0>(at::adaptive_max_pool2d(x, {1, 1})) : x.amax({2, 3}, true);
    case Op::kMeanOverChannels:
      return x.mean(1, true);
    case Op::kMaxOverChannels:
      return std::get<0>(x.permute({0, 2, 3, 1}).max(3, true)).permute({0, 3, 1, 2});
    case Op::kTranspose:
      return x.transpose(1, 2);
    case Op::kAddPositions:
      return AddPositions(x, weight(".rows"), weight(".columns"));
    case Op::kAttention:
      return Attention(in, node.heads);
    case Op::kEncode:
      return Encode(x, weight(".codewords"), weight(".smoothing"));
    case Op::kInput:
    case Op::kPixelBlocks:
    case Op::kQuantize:
    case Op::kDequantize:
    case Op::kByteConv:
      break;
  }
  throw Error("the graph has an operation that only the CPU engine runs");
}

}  // namespace pomona
