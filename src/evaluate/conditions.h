#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/photo_table.h"
#include "image/image.h"

namespace pomona {

// One way to sort photos, such as by their light.
struct Condition {
  std::string name;
  bool is_estimate = false;
  std::vector<std::string> values;  // by photo
};

// Enough for EstimateLight to see a fruit's two sides, and quick to decode.
inline constexpr int kLightLongSide = 160;

// By rules of thumb: night, exposure, backlight, sidelight or natural. `labels` are in fractions.
std::string_view EstimateLight(const Image& photo, std::span<const Label> labels);

// From the labels' boxes: overlapping, single or no fruit.
std::string_view EstimateOverlap(std::span<const Label> labels);

// One for each column. The columns overlap and occlusion are also crossed, as in the persimmon
// paper.
std::vector<Condition> ConditionsFromTags(const PhotoTable& tags);

}  // namespace pomona
