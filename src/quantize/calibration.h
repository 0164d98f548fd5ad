#pragma once

#include <Eigen/Core>
#include <map>
#include <span>
#include <vector>

#include "engine/byte_range.h"
#include "image/image.h"
#include "model/model.h"

namespace pomona {

// Of the patches that a convolution reads, in the order (y, x, channel).
struct PatchMoments {
  Eigen::VectorXf mean;
  // Only blocks along the diagonal, which bounds the time and memory of the widest layers.
  std::vector<Eigen::MatrixXf> covariance;
};

// What a float model's feature maps are like.
struct Calibration {
  std::map<int, ByteRange> ranges;      // by node
  std::map<int, PatchMoments> moments;  // by convolution
};

// Runs `folded` on `pictures`, whose sides are multiples of its stride, and watches the outputs of
// `maps` and the inputs of `convs`.
Calibration Calibrate(const Model& folded, std::span<const Image> pictures,
                      const std::vector<int>& maps, const std::vector<int>& convs, int threads);

}  // namespace pomona
