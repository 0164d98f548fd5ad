#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "pomona/box.h"
#include "pomona/image.h"

#pragma GCC visibility push(default)
namespace pomona {

using Point3 = std::array<float, 3>;  // in metres

// A pinhole camera, as OpenCV and ROS describe one. Its frame has x to the right, y down and z
// forward.
struct Camera {
  int width = 0;  // of the pictures that it was calibrated with, or 0 if unknown
  int height = 0;
  double fx = 0;
  double fy = 0;
  double cx = 0;  // here the first pixel's centre is at 0, and not at 0.5 as for a Box
  double cy = 0;
  std::array<double, 8> distortion{};  // k1, k2, p1, p2, k3, k4, k5, k6
  double baseline = 0;                 // of a rectified stereo pair, in metres
};

// Reads a calibration in OpenCV's or ROS's YAML. For `rectified` pictures it takes the projection
// matrix, with its baseline if it has one, and no distortion.
Camera ReadCamera(const std::filesystem::path& file, bool rectified);

// A fruit as a ball, in the camera's frame.
struct Ball {
  Point3 centre{};
  float diameter = 0;
  float visible = 0;  // the share of it that nothing hides
  float quality = 0;  // from 0 to 1: how much of its surface and outline were measured
};

struct Location {
  std::optional<Ball> ball;
  std::string_view why_unknown;  // if there is none
  bool is_hidden = false;        // unknown because of what is in front, and not for lack of depth
};

// One for each fruit. Boxes are in the pixels of `picture`, which `camera` describes. Only its size
// is used.
std::vector<Location> Locate(std::span<const Fruit> fruits, const ImageView& picture,
                             const Camera& camera, const DepthView& depth);
// The same, from a rectified pair.
std::vector<Location> LocateInStereo(std::span<const Fruit> fruits, const ImageView& left,
                                     const Camera& camera, const ImageView& right);

}  // namespace pomona
#pragma GCC visibility pop
