#pragma once

#include "engine/conv.h"

namespace pomona {

// What both kinds of convolution need around their products: the pixel that lies beyond the edge,
// and the numbers of the epilogue.
class ConvEdges {
 public:
  // A product of whole numbers gives `gain` times the true sum, with `offset` taken from each byte.
  ConvEdges(const ConvParameters& conv, const Kernels& kernels, float gain, int offset);

  // As many padding pixels, back to back, as the kernel is wide.
  const float* Padding() const { return padding_.data(); }

  // For outputs from (`pixel`, `channel`) on.
  Epilogue EpilogueAt(int pixel, int channel, std::span<const FeatureMap> inputs) const {
    return {&bias_[channel],
            activation_,
            inputs.size() > 1 ? inputs[1].From(pixel, channel) : Rows{},
            scale_.empty() ? nullptr : &scale_[channel],
            from_residual_.At(channel),
            to_output_.At(channel)};
  }

 private:
  std::vector<float> padding_;
  Activation activation_;
  std::vector<float> bias_;
  std::vector<float> scale_;
  CodingTable from_residual_;
  CodingTable to_output_;
};

}  // namespace pomona
