#include "detect/tiles.h"

#include <limits>

#include "core/arithmetic.h"

namespace pomona {
namespace {

constexpr float kFar = std::numeric_limits<float>::infinity();

struct Span {
  int start;
  int length;
  float trusted_from = -kFar;
  float trusted_to = kFar;
  float uncut_from = -kFar;
  float uncut_to = kFar;
};

std::vector<Span> LayAlong(int length, int side) {
  if (length <= side) return {{0, length}};
  const int overlap = TileOverlap(side);
  // Two tiles place one fruit slightly differently, and must not both leave it to the other.
  const float slack = static_cast<float>(overlap) / 8;
  const float margin = static_cast<float>(overlap) / 32;
  const int count = DivideUp(length - overlap, side - overlap);
  std::vector<Span> spans{{0, side}};
  for (int index = 1; index < count; ++index) {
    Span& last = spans.back();
    const int start = RoundToInt(static_cast<double>(length - side) * index / (count - 1));
    const auto end = static_cast<float>(last.start + side);
    const float middle = (static_cast<float>(start) + end) / 2;
    last.trusted_to = middle + slack;
    last.uncut_to = end - margin;
    spans.push_back({.start = start,
                     .length = side,
                     .trusted_from = middle - slack,
                     .uncut_from = static_cast<float>(start) + margin});
  }
  return spans;
}

}  // namespace

bool Tile::Keeps(const Box& box) const {
  const Box centre = Box::FromCentre(box.CentreX(), box.CentreY(), 0, 0);
  return box.ClippedTo(uncut) == box && centre.ClippedTo(trusted) == centre;
}

std::vector<Tile> LayTiles(cv::Size picture, int side) {
  std::vector<Tile> tiles;
  for (const Span& y : LayAlong(picture.height, side)) {
    for (const Span& x : LayAlong(picture.width, side)) {
      tiles.push_back({{x.start, y.start, x.length, y.length},
                       {x.trusted_from, y.trusted_from, x.trusted_to, y.trusted_to},
                       {x.uncut_from, y.uncut_from, x.uncut_to, y.uncut_to}});
    }
  }
  return tiles;
}

}  // namespace pomona
