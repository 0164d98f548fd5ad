#include "harvest/locate.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "core/error.h"
#include "harvest/depth_patch.h"
#include "harvest/outline.h"

namespace pomona {
namespace {

constexpr int kMinSurfacePoints = 8;
constexpr float kMinDiameter = 0.005F;  // a currant
constexpr float kMaxDiameter = 0.4F;    // a melon

// By counting, which for so few values beats a sort that mispredicts every other comparison.
std::vector<float> Sorted(const std::vector<float>& values) {
  std::vector<float> sorted(values.size());
  for (const float value : values) {
    int below = 0;
    for (const float other : values) below += other < value ? 1 : 0;
    sorted[below] = value;
  }
  // All are positive, so a gap is the place of a value that came twice.
  for (size_t index = 1; index < sorted.size(); ++index)
    sorted[index] = std::max(sorted[index], sorted[index - 1]);
  return sorted;
}

std::vector<float> SortedDepths(const std::vector<DepthPoint>& points) {
  std::vector<float> depths(points.size());
  std::ranges::transform(points, depths.begin(), &DepthPoint::depth);
  return Sorted(depths);
}

// The depths that a fruit's surface lies between. A leaf in front may fill more of the box than the
// fruit does, but it also goes on beyond the box, and the fruit does not.
Layer FindLayer(const DepthPatch& patch) {
  const std::vector<float> inside = SortedDepths(patch.Inside());
  const std::vector<float> around = SortedDepths(patch.Around());
  const float penalty =
      1.2F * static_cast<float>(inside.size()) / static_cast<float>(around.size() + 4);
  // Most of a ball's disc lies within 0.6 radii of its front.
  const float thickness = 0.6F * patch.Radius() + 4 * kDepthNoise;
  float best_score = 0;
  Layer best;
  size_t end = 0;
  auto first_around = around.begin();
  auto end_around = around.begin();
  for (size_t first = 0; first < inside.size(); ++first) {
    const float limit = inside[first] * (1 + thickness);
    while (end < inside.size() && inside[end] <= limit) ++end;
    while (first_around != around.end() && *first_around < inside[first]) ++first_around;
    while (end_around != around.end() && *end_around <= limit) ++end_around;
    const float score =
        static_cast<float>(end - first) - penalty * static_cast<float>(end_around - first_around);
    if (score <= best_score || end - first < kMinSurfacePoints) continue;
    best_score = score;
    const float middle = inside[(first + end) / 2];
    best = {middle * (1 - 0.4F * patch.Radius() - 3 * kDepthNoise),
            middle * (1 + 0.9F * patch.Radius() + 3 * kDepthNoise)};
  }
  return best;
}

// Whether the layer is a leaf, a wall or the ground: its plane carries on around the box.
bool CarriesOn(const DepthPatch& patch, const Layer& layer) {
  const auto terms = [&](const DepthPoint& point) {
    return cv::Vec3f(1, point.place[0] / patch.Radius(), point.place[1] / patch.Radius());
  };
  cv::Matx33f normal = cv::Matx33f::eye() * 1e-4F;
  cv::Vec3f pull;
  for (const DepthPoint& point : patch.Inside()) {
    if (!layer.Holds(point.depth)) continue;
    AddEquation(terms(point), 1 / point.depth, 1, normal, pull);  // which is linear over a plane
  }
  const cv::Vec3f plane = normal.inv() * pull;
  const auto is_on_it = [&](const DepthPoint& point) {
    return std::abs(plane.dot(terms(point)) * point.depth - 1) < 2 * kDepthNoise;
  };
  return 2 * std::ranges::count_if(patch.Around(), is_on_it) > std::ssize(patch.Around());
}

// How far off the centre of a ball is, if it shows as `disc` and has `point` on its surface.
float DistanceToCentre(const DepthPoint& point, const Disc& disc, const cv::Vec3f& axis) {
  const cv::Vec3f ray(point.place[0], point.place[1], 1);
  const float along = ray.dot(axis);
  const float squared_cosine = 1 / (1 + disc.radius * disc.radius);
  const cv::Vec3f across = ray - along * axis;
  const float chord = along * along * (1 - squared_cosine) - squared_cosine * across.dot(across);
  return point.depth * (along + std::sqrt(std::max(chord, 0.F))) / squared_cosine;
}

// Why no fruit was found in a box that has depth.
Location Unexplained(const DepthPatch& patch) {
  if (std::ssize(patch.Inside()) < 2 * kMinSurfacePoints)
    return {.why_unknown = "too little depth in its box"};
  return {.why_unknown = "no surface of its own; a leaf may cover it", .is_hidden = true};
}

Location LocateOne(const DepthPatch& patch) {
  const Layer layer = FindLayer(patch);
  if (layer.far == 0 || CarriesOn(patch, layer)) return Unexplained(patch);
  const Outline outline = FitOutline(patch, layer);
  const Disc& disc = outline.disc;

  const cv::Vec3f axis = cv::normalize(cv::Vec3f(disc.centre[0], disc.centre[1], 1));
  std::vector<float> distances;
  distances.reserve(DepthPatch::kPoints);
  int behind = 0;
  for (const DepthPoint& point : patch.Inside()) {
    const cv::Vec2f offset = (point.place - disc.centre) / (0.85F * disc.radius);
    if (offset.dot(offset) > 1) continue;
    if (layer.Holds(point.depth)) distances.push_back(DistanceToCentre(point, disc, axis));
    behind += point.depth > layer.far ? 1 : 0;
  }
  // Seeing through a ball means that it is none.
  if (std::ssize(distances) < std::max(kMinSurfacePoints, 2 * behind)) return Unexplained(patch);
  const float middle = Sorted(distances)[distances.size() / 2];
  const float tolerance = middle * (2.5F * kDepthNoise + 0.1F * disc.radius);
  float sum = 0;
  int fitting = 0;
  for (const float distance : distances) {
    if (std::abs(distance - middle) > tolerance) continue;
    sum += distance;
    ++fitting;
  }
  if (fitting < kMinSurfacePoints) return Unexplained(patch);
  const float distance = sum / static_cast<float>(fitting);
  Ball ball{ToPoint(distance * patch.Direction(disc.centre)),
            2 * distance * disc.radius / std::hypot(1.F, disc.radius),
            VisibleShare(patch, disc, layer)};
  if (!(ball.diameter > kMinDiameter && ball.diameter < kMaxDiameter))
    return {.why_unknown = "no fruit has that size at that depth; is the depth's unit right?"};
  const auto measured = static_cast<float>(std::min(1.0, Share(fitting, DepthPatch::kPoints / 2)));
  ball.quality = std::sqrt(measured * (0.25F + 0.75F * outline.measured));
  return {ball};
}

}  // namespace

std::vector<Location> Locate(std::span<const Fruit> fruits, cv::Size picture, const Camera& camera,
                             const DepthImage& depth) {
  CheckCamera(camera, picture);
  const cv::Mat& values = depth.values;
  if (values.empty()) return {fruits.size(), {.why_unknown = "no depth image"}};
  if (std::abs(values.rows - 1.0 * values.cols * picture.height / picture.width) > 1) {
    throw Error("depth of {}x{} has another shape than the {}x{} picture; align it to the picture",
                values.cols, values.rows, picture.width, picture.height);
  }
  std::vector<Location> locations;
  locations.reserve(fruits.size());
  for (const Fruit& fruit : fruits) {
    const Box box = fruit.box.ClippedTo(
        {0, 0, static_cast<float>(picture.width), static_cast<float>(picture.height)});
    locations.push_back(box.Width() >= 1 && box.Height() >= 1
                            ? LocateOne(DepthPatch(box, picture, camera, depth))
                            : Location{.why_unknown = "its box is empty"});
  }
  return locations;
}

}  // namespace pomona
