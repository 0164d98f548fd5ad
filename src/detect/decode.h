#pragma once

#include <span>
#include <vector>

#include "core/box.h"
#include "engine/feature_map.h"

namespace pomona {

// The box, in input pixels, that one anchor's raw `fields` describe at cell (x, y).
Box DecodeBox(const float* fields, const Anchor& anchor, int stride, int x, int y);

// Every anchor that scores at least `confidence`, with its best class, in input pixels.
std::vector<Fruit> DecodeHeads(std::span<const FeatureMap> outputs, std::span<const HeadLevel> head,
                               float confidence);

}  // namespace pomona
