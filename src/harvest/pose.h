#pragma once

#include <array>
#include <opencv2/core.hpp>

#include "core/error.h"

namespace pomona {

inline constexpr float kPoseRounding = 0.01F;  // that a rotation written by hand may have

// A matrix that is given column by column fails this too, unless it has no translation.
inline void CheckPose(const std::array<float, 16>& robot_from_camera) {
  const cv::Matx44f matrix(robot_from_camera.data());
  const cv::Matx33f rotation = matrix.get_minor<3, 3>(0, 0);
  if (!(cv::norm(rotation * rotation.t() - cv::Matx33f::eye()) <= 2 * kPoseRounding) ||
      cv::determinant(rotation) < 0 || matrix.row(3) != cv::Matx14f(0, 0, 0, 1)) {
    throw Error(
        "'robot_from_camera' is not a rotation and a translation, with 0 0 0 1 as its last row");
  }
}

}  // namespace pomona
