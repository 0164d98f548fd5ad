#pragma once

#include <opencv2/core/types.hpp>
#include <vector>

#include "pomona/box.h"

namespace pomona {

// A part of a large picture. Neighbours overlap, so that each fruit up to that size is whole in
// one.
struct Tile {
  cv::Rect area;
  Box trusted;  // where the centres of its fruit may lie; these overlap only slightly
  Box uncut;    // a box that reaches beyond this was cut off by a seam

  // For a box in the picture's pixels.
  bool Keeps(const Box& box) const;
};

// The least overlap of tiles with this side.
inline int TileOverlap(int side) { return side / 5; }

// The fewest tiles of at most `side`, evenly spread.
std::vector<Tile> LayTiles(cv::Size picture, int side);

}  // namespace pomona
