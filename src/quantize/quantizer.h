#pragma once

#include <memory>
#include <span>
#include <vector>

#include "image/image.h"
#include "model/model.h"

namespace pomona {

struct Calibration;

// The share of each layer's variance that rounding its weights may add. Less means shorter chains,
// which are slower on CPUs that have no dot products.
inline constexpr float kUsualNoise = 1e-3F;

// Makes INT8 models of a float one. Convolutions take bytes, except those of a single pixel or of
// very few channels. Attention, gates, normalisation and codebooks stay in floats.
class Quantizer {
 public:
  // `pictures` are typical inputs of the network; at least one.
  Quantizer(const Model& model, std::span<const Image> pictures, int threads);
  ~Quantizer();
  Quantizer(const Quantizer&) = delete;
  Quantizer& operator=(const Quantizer&) = delete;

  Model Quantize(float max_noise = kUsualNoise) const;

 private:
  Model folded_;
  int threads_;
  std::vector<int> convs_;      // that take bytes
  std::vector<bool> is_bytes_;  // by node
  std::unique_ptr<const Calibration> calibration_;
};

}  // namespace pomona
