#pragma once

#include <opencv2/core.hpp>

#include "harvest/camera.h"

namespace pomona {

// A DepthView, in OpenCV's terms.
struct DepthImage {
  cv::Mat values;  // CV_16UC1 or CV_32FC1
  double unit = 0;
};

std::vector<Location> Locate(std::span<const Fruit> fruits, cv::Size picture, const Camera& camera,
                             const DepthImage& depth);

}  // namespace pomona
