#pragma once

#include "engine/operator.h"

namespace pomona {

// Operators of the form product, softmax, product. See Op for their meaning.

Operator MakeAttention(int heads);
Operator MakeEncode(const Tensor& codewords, const Tensor& smoothing, const Kernels& kernels);

}  // namespace pomona
