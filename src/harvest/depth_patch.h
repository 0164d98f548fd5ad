#pragma once

#include <cmath>
#include <vector>

#include "harvest/locate.h"

namespace pomona {

// The deviation of a depth camera's pixels, as a share of the distance, that the fits allow for.
inline constexpr float kDepthNoise = 0.005F;

struct DepthPoint {
  cv::Vec2f place;
  float depth = 0;
};

struct Layer {
  float near = 0;
  float far = 0;

  bool Holds(float depth) const { return depth >= near && depth <= far; }
};

// The depth in and around one box, as a camera would see it that looked straight at the box. A ball
// is round in that view, even in the corner of a wide picture. Places are on its plane z = 1, and
// depths are along its axis, in metres.
class DepthPatch {
 public:
  static constexpr int kPoints = 64;

  DepthPatch(const Box& box, cv::Size picture, const Camera& camera, const DepthImage& depth);

  // 0 for a hole, or beyond the picture.
  float At(const cv::Vec2f& place) const;
  bool IsInPicture(const cv::Vec2f& place) const;
  // How far the box reaches from its centre, along a unit vector.
  float Reach(const cv::Vec2f& direction) const;
  float Radius() const { return radius_; }  // of the largest ball that would fill the box one way
  float PixelSide() const { return pixel_side_; }
  // A unit vector, in the real camera's frame.
  cv::Vec3f Direction(const cv::Vec2f& place) const;

  // Without holes: up to kPoints over the ellipse in the box, and some just outside of the box.
  const std::vector<DepthPoint>& Inside() const { return inside_; }
  const std::vector<DepthPoint>& Around() const { return around_; }

 private:
  cv::Vec2f PixelOf(const cv::Vec2f& place) const { return centre_ + pixels_from_place_ * place; }

  const cv::Mat& values_;
  float unit_;
  cv::Matx33f camera_from_view_;
  cv::Vec2f centre_;  // in the depth image's pixels, as is the next
  cv::Vec2f half_sides_;
  cv::Matx22f pixels_from_place_;
  float radius_;
  float pixel_side_;
  std::vector<DepthPoint> inside_;
  std::vector<DepthPoint> around_;
};

inline bool DepthPatch::IsInPicture(const cv::Vec2f& place) const {
  return cv::Rect2f({}, values_.size()).contains(cv::Point2f(PixelOf(place)));
}

inline float DepthPatch::At(const cv::Vec2f& place) const {
  if (!IsInPicture(place)) return 0;
  const cv::Vec2f pixel = PixelOf(place);
  const cv::Point at(static_cast<int>(pixel[0]), static_cast<int>(pixel[1]));
  const float value = values_.depth() == CV_16U ? static_cast<float>(values_.at<uint16_t>(at))
                                                : values_.at<float>(at);
  if (!(value > 0 && std::isfinite(value))) return 0;
  // From the real camera's z to this view's.
  return unit_ * value /
         (camera_from_view_(2, 0) * place[0] + camera_from_view_(2, 1) * place[1] +
          camera_from_view_(2, 2));
}

// Adds slope · x = value to the normal equations of a least-squares fit.
inline void AddEquation(const cv::Vec3f& slope, float value, float weight, cv::Matx33f& normal,
                        cv::Vec3f& pull) {
#pragma GCC unroll 3
  for (int row = 0; row < 3; ++row) {
    const float weighted = weight * slope[row];
    normal(row, 0) += weighted * slope[0];
    normal(row, 1) += weighted * slope[1];
    normal(row, 2) += weighted * slope[2];
    pull[row] += weighted * value;
  }
}

// kPoints points, spread evenly over the unit disc like the seeds of a sunflower.
const std::vector<cv::Vec2f>& UnitDisc();

}  // namespace pomona
