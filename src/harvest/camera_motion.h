#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harvest/association.h"
#include "image/image.h"

namespace pomona {

// The shift of the whole picture from one frame to the next, by phase correlation of small copies.
// It bridges stretches with few fruit or none.
class PictureShift {
 public:
  // Nothing for a first frame, an empty one, or one that has too little in common with the last.
  std::optional<cv::Vec2f> Measure(const Image& frame);

 private:
  cv::Mat1f previous_;
  cv::Mat1f window_;
};

// The shift under which the `tracks` best explain the `spots`. `guesses` are tried first, and the
// first of them is favoured. Only if none fits is every pairing of some tracks with the spots
// tried.
cv::Vec2f SearchShift(std::span<const Track* const> tracks, std::span<const Spot> spots,
                      const Associator& associator, std::span<const cv::Vec2f> guesses);

struct MotionFit {
  Motion motion;
  float doubt = 0;  // the variance of its shift
};

// Weighted least squares from `start`, which also holds whatever the links leave open.
MotionFit FitMotion(std::span<const Track* const> tracks, std::span<const Spot> spots,
                    std::span<const Link> links, const MotionFit& start);

}  // namespace pomona
