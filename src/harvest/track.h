#pragma once

#include <opencv2/core.hpp>

#include "pomona/box.h"

namespace pomona {

// Places here are in pixels from the frame's centre.

// How the scene moved between two frames. Fruit stand still, so each follows this, and a near one
// only takes more of the part that comes from the camera's travel.
struct Motion {
  cv::Vec2f shift;  // from travel across the view, for a fruit of gain 1
  float zoom = 0;   // from travel along the view, likewise
  cv::Vec2f turn;   // from turning, and so the same at any distance
  float roll = 0;

  cv::Vec2f Travel(const cv::Vec2f& place) const { return shift + zoom * place; }
  cv::Vec2f Turning(const cv::Vec2f& place) const {
    return turn + roll * cv::Vec2f(-place[1], place[0]);
  }
};

// A box, as a round fruit.
struct Spot {
  cv::Vec2f place;
  float side = 0;
  float variance = 0;   // of each coordinate
  bool is_cut = false;  // by the frame's edge, so that it may be larger than it seems

  // A box that the frame's edge has cut is made square again.
  static Spot Of(const Box& box, cv::Size frame);
};

// Where a track expects its fruit.
struct Forecast {
  cv::Vec2f place;
  cv::Matx22f covariance;
  float side = 0;
  cv::Vec2f step;  // from its last place

  // The log of how much likelier `spot` is as this fruit than as any other, of which there are
  // `density` to a pixel. It is negative for a poor fit.
  float Evidence(const Spot& spot, float density) const;
  // No spot farther off has any evidence.
  float Reach() const;
};

// A Kalman filter of one fruit's place and its gain, which is in proportion to 1 / distance. Since
// it knows how the two are tied, a fruit that has left the view is expected at its old place when
// the camera returns.
class Track {
 public:
  Track(const Spot& spot, float gain, float gain_variance);

  cv::Vec2f Place() const { return {state_[0], state_[1]}; }
  float Gain() const { return state_[2]; }
  float GainVariance() const { return covariance_(2, 2); }
  float Side() const { return side_; }

  // `doubt` is the variance of the motion's own shift.
  Forecast After(const Motion& motion, float doubt) const;
  void Move(const Motion& motion, float doubt);
  void See(const Spot& spot);

 private:
  cv::Vec3f state_;
  cv::Matx33f covariance_;
  float side_;
};

}  // namespace pomona
