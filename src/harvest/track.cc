#include "harvest/track.h"

#include <cmath>
#include <numbers>

namespace pomona {
namespace {

// A detector's boxes wander by this many pixels, and this share of their side.
constexpr float kJitter = 2;
constexpr float kRelativeJitter = 0.04F;
constexpr float kSideDeviation = 0.17F;  // of its logarithm
// For each frame: wind, and whatever else the motion does not describe.
constexpr float kDrift = 0.25F;
constexpr float kRelativeDrift = 0.012F;  // of the distance moved
constexpr float kGainDrift = 0.002F;
constexpr float kEdge = 3;  // a box this near to the frame's edge may be cut

float Square(float value) { return value * value; }

float DriftVariance(const cv::Vec2f& travel) {
  return Square(kDrift) + Square(kRelativeDrift) * travel.dot(travel);
}

}  // namespace

Spot Spot::Of(const Box& box, cv::Size frame) {
  const cv::Size2f whole = frame;
  Spot spot{.side = std::max({box.Width(), box.Height(), 1.F})};
  const auto centre = [&](float low, float high, float limit) {
    if ((low < kEdge) == (high > limit - kEdge)) return (low + high - limit) / 2;
    spot.is_cut = true;
    return (low < kEdge ? high - spot.side / 2 : low + spot.side / 2) - limit / 2;
  };
  spot.place = {centre(box.x1, box.x2, whole.width), centre(box.y1, box.y2, whole.height)};
  // Of a box that is not square, it is unknown on which side a leaf has taken the rest.
  const float missing = spot.side - std::min(box.Width(), box.Height());
  spot.variance = Square(kJitter) + Square(kRelativeJitter * spot.side) + Square(0.25F * missing) +
                  (spot.is_cut ? Square(0.08F * spot.side) : 0);
  return spot;
}

float Forecast::Evidence(const Spot& spot, float density) const {
  const cv::Vec2f miss = spot.place - place;
  const float xx = covariance(0, 0) + spot.variance;
  const float yy = covariance(1, 1) + spot.variance;
  const float xy = covariance(0, 1);
  const float determinant = xx * yy - xy * xy;
  const float distance =
      (yy * Square(miss[0]) - 2 * xy * miss[0] * miss[1] + xx * Square(miss[1])) / determinant;
  constexpr float kFarOff = 36;
  if (!(distance < kFarOff)) return -1;
  // However unsure its gain, no fruit stays behind while the scene moves on.
  if (step.dot(step) > Square(10 * kJitter) && miss.dot(step) < -0.6F * step.dot(step)) return -1;
  const float growth = 2 * (spot.side - side) / (spot.side + side);  // nearly its logarithm
  const float allowed = (spot.is_cut ? 2.F : 1.F) * kSideDeviation + kJitter / side;
  // Heavy tails, since a leaf can take half of a box from one frame to the next.
  const float misfit = Square(Square(1 + (distance + Square(growth / allowed)) / 6));
  const float odds_against =
      misfit * 2 * std::numbers::pi_v<float> * std::sqrt(determinant) * density;
  return odds_against < 1 ? -std::log(odds_against) : -1;
}

float Forecast::Reach() const {
  return 4 * std::sqrt(covariance(0, 0) + covariance(1, 1)) + 0.6F * side + 4 * kJitter;
}

Track::Track(const Spot& spot, float gain, float gain_variance)
    : state_(spot.place[0], spot.place[1], gain),
      covariance_(cv::Matx33f::diag({spot.variance, spot.variance, gain_variance})),
      side_(spot.side) {}

Forecast Track::After(const Motion& motion, float doubt) const {
  Track moved = *this;
  moved.Move(motion, doubt);
  return {moved.Place(), moved.covariance_.get_minor<2, 2>(0, 0), moved.side_,
          moved.Place() - Place()};
}

void Track::Move(const Motion& motion, float doubt) {
  const cv::Vec2f travel = motion.Travel(Place());
  const cv::Vec2f step = Gain() * travel + motion.Turning(Place());
  state_ += cv::Vec3f(step[0], step[1], 0);
  side_ *= std::clamp(1 + Gain() * motion.zoom, 0.8F, 1.25F);
  const cv::Matx33f transition(1, 0, travel[0], 0, 1, travel[1], 0, 0, 1);
  const float drift = DriftVariance(step) + doubt * Square(Gain());
  covariance_ = transition * covariance_ * transition.t() +
                cv::Matx33f::diag({drift, drift, travel.dot(travel) > 1 ? Square(kGainDrift) : 0});
}

void Track::See(const Spot& spot) {
  const cv::Matx32f cross = covariance_.get_minor<3, 2>(0, 0);
  const cv::Matx22f spread = covariance_.get_minor<2, 2>(0, 0) + cv::Matx22f::eye() * spot.variance;
  const cv::Matx32f gain = cross * spread.inv();
  state_ += gain * (spot.place - Place());
  covariance_ -= gain * cross.t();
  covariance_ = (covariance_ + covariance_.t()) * 0.5F;
  if (!spot.is_cut || spot.side > side_) side_ = std::lerp(side_, spot.side, 0.3F);
}

}  // namespace pomona
