#pragma once

#include <cmath>

#include "engine/conv.h"

namespace pomona {

inline double NaiveActivation(Activation activation, double x) {
  if (activation == Activation::kSilu) return x / (1 + std::exp(-x));
  if (activation == Activation::kSigmoid) return 1 / (1 + std::exp(-x));
  if (activation == Activation::kGelu) return x * std::erfc(-x / std::sqrt(2.0)) / 2;
  return activation == Activation::kRelu ? std::max(x, 0.0) : x;
}

// One output of a convolution, without its bias. input(y, x, channel) also gives the padding.
template <typename Input>
double NaiveSum(const ConvParameters& conv, int out_width, int pixel, int channel,
                const Input& input) {
  const int kernel = conv.Kernel();
  const int depth = conv.Inputs() * kernel * kernel;
  double sum = 0;
  for (int k = 0; k < depth; ++k) {
    const int y = pixel / out_width * conv.stride - conv.padding + k / kernel % kernel;
    const int x = pixel % out_width * conv.stride - conv.padding + k % kernel;
    sum += double{input(y, x, k / (kernel * kernel))} * conv.weight.values[channel * depth + k];
  }
  return sum;
}

}  // namespace pomona
