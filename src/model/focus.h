#pragma once

#include "model/tensor.h"

namespace pomona {

// A Focus layer with a k x k kernel computes the same as a 2k x 2k convolution of stride 2.
// These rearrange its weight [out, 4c, k, k] into that one's [out, c, 2k, 2k], and back.
Tensor ConvWeightFromFocus(const Tensor& focus);
Tensor FocusWeightFromConv(const Tensor& conv);

}  // namespace pomona
