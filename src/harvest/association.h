#pragma once

#include <span>
#include <vector>

#include "harvest/track.h"

namespace pomona {

struct Link {
  int track = 0;
  int spot = 0;
  float evidence = 0;
};

// Links tracks to the spots of one frame, under any guess of the camera's motion.
class Associator {
 public:
  Associator(std::span<const Spot> spots, cv::Size frame);

  // One to one, the surest first. Each track has a `bonus`, the log of its chance of being seen.
  std::vector<Link> Links(std::span<const Forecast> forecasts, std::span<const float> bonus) const;
  // The most evidence that any spot has for this forecast, or 0.
  float BestEvidence(const Forecast& forecast) const;
  bool Shows(const cv::Vec2f& place, float margin) const;

 private:
  template <typename Visitor>
  void ForEachNear(const Forecast& forecast, const Visitor& visit) const;

  std::span<const Spot> spots_;
  std::vector<std::pair<float, int>> by_x_;
  cv::Size2f frame_;
  float density_;
};

}  // namespace pomona
