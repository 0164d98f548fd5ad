#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/box.h"
#include "harvest/camera.h"

namespace pomona {

// Distances along the camera's z axis, aligned with the colour picture and of its shape, but
// perhaps of another size. Zero, or anything not finite, is a hole.
struct DepthImage {
  cv::Mat values;   // CV_16UC1 or CV_32FC1
  double unit = 0;  // in metres; 0 takes millimetres for 16 bits, and metres for floats
};

// A fruit as a ball, in metres, in the camera's frame.
struct Ball {
  cv::Vec3f centre;
  float diameter = 0;
  float visible = 0;  // the share of it that nothing hides
  float quality = 0;  // from 0 to 1: how much of its surface and outline were measured
};

struct Location {
  std::optional<Ball> ball;
  std::string_view why_unknown;  // if there is none
  bool is_hidden = false;        // unknown because of what is in front, and not for lack of depth
};

// One for each fruit. Boxes are in the pixels of a `picture` that `camera` describes.
std::vector<Location> Locate(std::span<const Fruit> fruits, cv::Size picture, const Camera& camera,
                             const DepthImage& depth);

}  // namespace pomona
