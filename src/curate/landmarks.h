#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <span>
#include <utility>
#include <vector>

namespace pomona {

// A bright spot, and a code for the pattern around it. Overlapping tiles of one photo have many
// landmarks in common, all at the same offset.
struct Landmark {
  uint32_t code = 0;
  int16_t x = 0;
  int16_t y = 0;
};

// A few hundred at most, spread over the picture.
std::vector<Landmark> LandmarksOf(const cv::Mat1b& grey);

// Pairs of pictures that show a part of the same scene, shifted. It takes time of n log n.
std::vector<std::pair<int, int>> FindOverlaps(std::span<const std::vector<Landmark>> pictures);

}  // namespace pomona
