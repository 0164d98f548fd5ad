#pragma once

#include "harvest/track.h"

namespace pomona {

// What gain to expect of a new fruit. Where the camera travels, large ones are near and have more.
// Where it only turns, all have the same.
class GainPrior {
 public:
  void Add(const Track& track) {
    const double weight = 1 / (track.GainVariance() + 0.002);
    const cv::Vec3d row(1, track.Side(), track.Gain());
    moments_ += weight * row * row.t();
    variances_ += weight * track.GainVariance();
  }
  void Age() {
    moments_ *= 0.8;
    variances_ *= 0.8;
  }

  Track Start(const Spot& spot) const {
    constexpr float kUnknown = 0.12F;
    const double total = moments_(0, 0);
    if (total < 1) return {spot, 1, kUnknown};
    const cv::Matx33d mean = moments_ * (1 / total);
    const double side_variance = mean(1, 1) - mean(0, 1) * mean(0, 1) + 16;
    const double covariance = mean(1, 2) - mean(0, 1) * mean(0, 2);
    const double slope = covariance / side_variance;
    const double gain = std::max(0.1, mean(0, 2) + slope * (spot.side - mean(0, 1)));
    const double unexplained = mean(2, 2) - mean(0, 2) * mean(0, 2) - slope * covariance;
    // A box that is cut or half hidden makes its fruit seem farther than it is.
    const double by_side = slope * spot.side * (spot.is_cut ? 0.4 : 0.12);
    return {spot, static_cast<float>(gain),
            static_cast<float>(unexplained + variances_ / total + by_side * by_side +
                               0.003 * gain * gain)};
  }

 private:
  cv::Matx33d moments_;
  double variances_ = 0;
};

}  // namespace pomona
