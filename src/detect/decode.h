#pragma once

#include <span>
#include <vector>

#include "engine/feature_map.h"
#include "pomona/box.h"

namespace pomona {

// The box, in input pixels, that one anchor's raw `fields` describe at cell (x, y).
Box DecodeBox(const float* fields, const HeadLevel& level, int anchor, int x, int y);

// Where in the heads' outputs a fruit was read.
struct HeadCell {
  int level = 0;
  int pixel = 0;
  int channel = 0;  // of the anchor's first field
};

// Every anchor that scores at least `confidence`, with its best class, in input pixels. `cells`
// gets the place of each.
std::vector<Fruit> DecodeHeads(std::span<const FeatureMap> outputs, std::span<const HeadLevel> head,
                               float confidence, std::vector<HeadCell>* cells = nullptr);

}  // namespace pomona
