#include "harvest/outline.h"

#include <cmath>
#include <optional>

namespace pomona {
namespace {

constexpr int kRays = 13;  // as many of UnitDisc's last points go evenly once around

// Walks from outside the box towards its centre, until it meets the layer.
std::optional<cv::Vec2f> FindRim(const DepthPatch& patch, const Layer& layer,
                                 const cv::Vec2f& direction) {
  const float step = std::max(patch.PixelSide(), patch.Radius() / 8);
  const float start =
      std::min(patch.Reach(direction), 1.3F * patch.Radius()) * 1.1F + 2 * patch.PixelSide();
  float outside = 0;  // the latest point behind the layer
  float inside = start;
  for (; inside > 0; inside -= step) {
    const float depth = patch.At(direction * inside);
    if (layer.Holds(depth)) break;
    if (depth == 0) continue;
    if (depth < layer.near) return {};  // the rim is most likely behind this too
    outside = inside;
  }
  if (inside <= 0 || outside == 0) return {};
  while (outside - inside > 0.6F * patch.PixelSide()) {
    const float middle = (inside + outside) / 2;
    const float depth = patch.At(direction * middle);
    if (depth == 0) break;
    if (depth < layer.near) return {};
    (depth > layer.far ? outside : inside) = middle;
  }
  // Depth cameras leave a band of holes around things, and the rim may be anywhere in it.
  if (outside - inside > 3 * step) return {};
  return direction * ((inside + outside) / 2);
}

}  // namespace

// Gauss-Newton from the box's own disc, which also holds whatever the rim leaves open.
Outline FitOutline(const DepthPatch& patch, const Layer& layer) {
  std::vector<cv::Vec2f> rim;  // in radii of the box
  rim.reserve(kRays);
  for (const cv::Vec2f& point : std::span(UnitDisc()).last(kRays)) {
    if (const auto found = FindRim(patch, layer, point / std::sqrt(point.dot(point))))
      rim.push_back(*found / patch.Radius());
  }
  const float noise = 0.02F + 0.5F * patch.PixelSide() / patch.Radius();
  const cv::Vec3f box(0, 0, 1);
  const cv::Matx33f box_precision =
      cv::Matx33f::diag({1 / 0.09F, 1 / 0.09F, 1 / 0.02F}) * (noise * noise);
  cv::Vec3f disc = box;
  float support = 0;
  for (const float tolerance : {0.6F, 4 * noise, 2 * noise}) {
    cv::Matx33f normal = box_precision;
    cv::Vec3f pull = box_precision * (box - disc);
    support = 0;
    for (const cv::Vec2f& point : rim) {
      const float x = point[0] - disc[0];
      const float y = point[1] - disc[1];
      const float length = std::sqrt(x * x + y * y) + 1e-6F;
      const float miss = length - disc[2];
      const float weight = tolerance * tolerance / (tolerance * tolerance + miss * miss);
      const cv::Vec3f slope(x / length, y / length, 1);
      AddEquation(slope, miss, weight, normal, pull);
      support += weight;
    }
    disc += normal.inv() * pull;
  }
  // A pear's flank or a few stray points can give any circle.
  if (!(disc[2] > 0.6F && disc[2] < 1.6F && std::hypot(disc[0], disc[1]) < 1))
    return {{{}, patch.Radius()}, 0};
  return {{cv::Vec2f(disc[0], disc[1]) * patch.Radius(), disc[2] * patch.Radius()},
          support / kRays};
}

float VisibleShare(const DepthPatch& patch, const Disc& disc, const Layer& layer) {
  float clear = 0;
  float known = 0;
  for (const cv::Vec2f& point : UnitDisc()) {
    const cv::Vec2f place = disc.centre + disc.radius * point;
    const float depth = patch.At(place);
    if (depth > 0 || !patch.IsInPicture(place)) ++known;
    if (depth >= layer.near) ++clear;
  }
  return clear / std::max(known, 1.F);
}

}  // namespace pomona
