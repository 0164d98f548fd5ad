#pragma once

#include <span>
#include <vector>

#include "model/graph.h"

namespace pomona {

// A box trains an anchor if neither side differs from it by this factor or more.
inline constexpr float kMaxAnchorRatio = 4;

// The worse of the two sides' ratios, from 0 to 1 for a perfect fit.
float AnchorFit(const Anchor& box, const Anchor& anchor);

struct AnchorSummary {
  double coverage_before = 0;  // share of the boxes that some anchor can learn
  double coverage = 0;
};

// YOLOv5's autoanchor. If the head's anchors cover at most 98% of `boxes`, it fits new ones by
// k-means and mutation, and adopts them if they cover more.
AnchorSummary FitAnchors(std::span<const Anchor> boxes, int seed, std::vector<HeadLevel>& head);

}  // namespace pomona
