#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/graph.h"
#include "pomona/box.h"

namespace pomona {

// Which predictions of one head level learn which labels. Entry i of each list is match i.
struct Matches {
  std::vector<int64_t> rows;    // ((picture * height + y) * width + x) * anchors + anchor
  std::vector<Box> boxes;       // in cells, from the matched cell's corner
  std::vector<Anchor> anchors;  // in cells
  std::vector<int64_t> classes;
  std::vector<int64_t> deciders;  // for each row that has matches, the last: it sets the objectness
};

// YOLOv5's rule: each anchor of a similar size, in the label's cell and the two nearest beside it.
// `labels` holds each picture's, in pixels; `height` and `width` are in cells.
Matches Assign(std::span<const std::vector<Label>> labels, const HeadLevel& level, int height,
               int width);

}  // namespace pomona
