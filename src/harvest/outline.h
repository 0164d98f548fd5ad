#pragma once

#include "harvest/depth_patch.h"

namespace pomona {

struct Disc {
  cv::Vec2f centre;
  float radius = 0;
};

struct Outline {
  Disc disc;
  float measured = 0;  // the share of its rim that was seen
};

// The whole fruit's disc, of which a box covers only what shows. Where `layer` ends before
// something farther, that is the fruit's own rim. Where it ends at something nearer, that is a
// leaf's.
Outline FitOutline(const DepthPatch& patch, const Layer& layer);

// The share of the disc that is in the picture, with nothing in front.
float VisibleShare(const DepthPatch& patch, const Disc& disc, const Layer& layer);

}  // namespace pomona
