#pragma once

#include <opencv2/core/types.hpp>

#include "pomona/locate.h"

namespace pomona {

// The point at z = 1 that shows at (x, y), in a Box's coordinates.
cv::Vec3d RayAt(const Camera& camera, double x, double y);

// Throws unless it is a plausible camera for pictures of this size.
void CheckCamera(const Camera& camera, cv::Size picture);

inline cv::Vec3f ToVec(const Point3& point) { return {point[0], point[1], point[2]}; }
inline Point3 ToPoint(const cv::Vec3f& vector) { return {vector[0], vector[1], vector[2]}; }

}  // namespace pomona
