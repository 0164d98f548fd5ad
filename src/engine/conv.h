#pragma once

#include "engine/operator.h"

namespace pomona {

struct ConvParameters {
  const Tensor& weight;  // [out, in, kernel, kernel]
  const Tensor& bias;
  int stride = 1;
  int padding = 0;
  Activation activation = Activation::kNone;
};

// Any convolution, as a product that reads its taps where they lie.
Operator MakeDirectConv(const ConvParameters& conv, const Kernels& kernels);

// A 3x3 convolution of stride 1 and padding 1, in a quarter of the multiplications.
Operator MakeWinogradConv(const ConvParameters& conv, const Kernels& kernels);

// The faster of the two.
Operator MakeConv(const ConvParameters& conv, const Kernels& kernels);

// The epilogue for outputs from (`pixel`, `channel`) on.
inline Epilogue EpilogueAt(int pixel, int channel, const std::vector<float>& bias,
                           Activation activation, std::span<const FeatureMap> inputs) {
  return {&bias[channel], activation,
          inputs.size() > 1 ? inputs[1].pixels.From(pixel, channel) : Rows{}};
}

}  // namespace pomona
