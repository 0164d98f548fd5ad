#pragma once

#include <optional>

#include "engine/operator.h"

namespace pomona {

// What a convolution of bytes has besides. See Op::kByteConv.
struct ByteParameters {
  std::vector<float> scale;
  std::vector<float> padding;
  ByteRange residual;  // each is empty for a map of floats
  ByteRange output;
};

struct ConvParameters {
  const Tensor& weight;  // [out, in, kernel, kernel]
  const Tensor& bias;
  int stride = 1;
  int padding = 0;
  Activation activation = Activation::kNone;
  std::optional<ByteParameters> bytes;

  int Outputs() const { return static_cast<int>(weight.shape[0]); }
  int Inputs() const { return static_cast<int>(weight.shape[1]); }
  int Kernel() const { return static_cast<int>(weight.shape[2]); }
};

// Any convolution, as a product that reads its taps where they lie.
Operator MakeDirectConv(const ConvParameters& conv, const Kernels& kernels);

// A 3x3 convolution with padding 1, in a quarter of the multiplications, or 9/16 at stride 2. Bytes
// need stride 1 and a multiple of 32 inputs, and give an empty Operator if a sum could overflow.
Operator MakeWinogradConv(const ConvParameters& conv, const Kernels& kernels);

// Whether MakeConv tries Winograd's method. That does not depend on the CPU.
bool SuitsWinograd(const ConvParameters& conv);

// The faster of the two.
Operator MakeConv(const ConvParameters& conv, const Kernels& kernels);

}  // namespace pomona
