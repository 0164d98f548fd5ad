#pragma once

#include <span>
#include <string_view>

#include "core/random.h"
#include "dataset/augment.h"

namespace pomona {

// One step of the papers' offline augmentation. It returns new pixels, with the boxes to match.
struct Alteration {
  std::string_view name;
  LabelledImage (*apply)(const LabelledImage& picture, Random& random);
};

std::span<const Alteration> Alterations();

// Anticlockwise about the centre, on a canvas of the same size, so that fruit keep their scale.
LabelledImage Rotated(const LabelledImage& picture, float degrees);

}  // namespace pomona
