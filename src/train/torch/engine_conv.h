#pragma once

#include <ATen/core/Tensor.h>

#include "model/graph.h"

namespace pomona {

// Whether EngineConv can run this node on `x`, and would be the faster.
bool SuitsEngineConv(const at::Tensor& x, const Node& conv);

// A convolution whose output and input gradient come from the engine's kernels, a picture to a
// thread. They have Winograd's method, which LibTorch lacks on x86. The weight's gradient is
// SumWeightGradient's, or for a large weight LibTorch's.
at::Tensor EngineConv(const at::Tensor& x, const at::Tensor& weight, const Node& conv);

}  // namespace pomona
