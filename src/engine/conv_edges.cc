#include "engine/conv_edges.h"

namespace pomona {

ConvEdges::ConvEdges(const ConvParameters& conv, const Kernels& kernels, float gain, int offset)
    : padding_(RoundUp(conv.Kernel() * conv.Inputs(), kernels.lanes)),
      activation_(conv.activation),
      bias_(Padded(conv.bias.values, kernels)) {
  if (!conv.bytes) return;
  auto* padding = reinterpret_cast<uint8_t*>(padding_.data());
  for (int index = 0; index < conv.Kernel() * conv.Inputs(); ++index)
    padding[index] = static_cast<uint8_t>(conv.bytes->padding[index % conv.Inputs()]);
  scale_ = Padded(conv.bytes->scale, kernels);
  const ptrdiff_t depth = std::ssize(conv.weight.values) / conv.Outputs();
  for (int out = 0; out < conv.Outputs(); ++out) {
    if (offset != 0) {
      const auto weights = conv.weight.values.begin() + out * depth;
      bias_[out] +=
          scale_[out] * static_cast<float>(offset) * std::reduce(weights, weights + depth);
    }
    scale_[out] /= gain;
  }
  from_residual_ = CodingTable::FromBytes(conv.bytes->residual);
  to_output_ = CodingTable::ToBytes(conv.bytes->output);
}

}  // namespace pomona
