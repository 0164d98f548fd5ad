#pragma once

#include <array>
#include <opencv2/core/types.hpp>

#include "core/files.h"

namespace pomona {

// A pinhole camera, as OpenCV and ROS describe one. Its frame has x to the right, y down and z
// forward.
struct Camera {
  cv::Size size;  // of the pictures that it was calibrated with
  double fx = 0;
  double fy = 0;
  double cx = 0;  // here the first pixel's centre is at 0, and not at 0.5 as for a Box
  double cy = 0;
  std::array<double, 8> distortion{};  // k1, k2, p1, p2, k3, k4, k5, k6
  double baseline = 0;                 // of a rectified stereo pair, in metres

  // The point at z = 1 that shows at (x, y), in a Box's coordinates.
  cv::Vec3d Ray(double x, double y) const;
  // Throws unless it is a plausible camera for pictures of this size.
  void CheckFor(cv::Size picture) const;
};

// Reads a calibration in OpenCV's or ROS's YAML. For `rectified` pictures it takes the projection
// matrix, with its baseline if it has one, and no distortion.
Camera ReadCamera(const fs::path& file, bool rectified);

}  // namespace pomona
