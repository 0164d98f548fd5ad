#pragma once

#include "engine/conv.h"

namespace pomona {

// The operator from a convolution's output gradient to its input gradient, for an odd `kernel`
// padded by half. With a stride of 2 the input's sides must be even.
Operator MakeInputGradient(const Tensor& weight, int stride, const Kernels& kernels);

}  // namespace pomona
