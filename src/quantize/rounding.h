#pragma once

#include "quantize/calibration.h"

namespace pomona {

// The parameters of a kByteConv, by suffix, for a convolution whose input has this range.
//
// The weights are scaled to fit the longest chains (engine/chains.h) at which the noise that
// rounding adds is at most `max_noise` of the outputs' variance. Each rounding error is made up for
// by the weights not yet rounded, as in GPTQ (Frantar et al., 2023), and what remains of the mean
// error goes into the bias.
Weights RoundConv(const Tensor& weight, const Tensor& bias, const ByteRange& input,
                  const PatchMoments& moments, float max_noise);

}  // namespace pomona
