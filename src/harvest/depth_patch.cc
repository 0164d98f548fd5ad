#include "harvest/depth_patch.h"

#include <cmath>

namespace pomona {
namespace {

// A new depth image is not in the cache, and scattered reads would wait for its lines one by one.
void Prefetch(const cv::Mat& values, const cv::Vec2f& centre, const cv::Vec2f& reach) {
  constexpr int kMaxPixels = 128 * 128;  // of a larger area, few lines are ever read
  constexpr size_t kCacheLine = 64;
  const cv::Rect area = cv::Rect(cv::Point2f(centre - reach), cv::Point2f(centre + reach)) &
                        cv::Rect({}, values.size());
  if (area.area() > kMaxPixels) return;
  const size_t bytes = area.width * values.elemSize();
  for (int y = area.y; y < area.br().y; ++y) {
    const uint8_t* row = values.ptr(y, area.x);
    for (size_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(row + at);
    __builtin_prefetch(row + bytes);
  }
}

}  // namespace

const std::vector<cv::Vec2f>& UnitDisc() {
  static const std::vector<cv::Vec2f> kDisc = [] {
    constexpr float kGoldenAngle = 2.3999632F;
    std::vector<cv::Vec2f> points;
    for (int index = 0; index < DepthPatch::kPoints; ++index) {
      const auto step = static_cast<float>(index);
      points.push_back(std::sqrt((step + 0.5F) / DepthPatch::kPoints) *
                       cv::Vec2f(std::cos(kGoldenAngle * step), std::sin(kGoldenAngle * step)));
    }
    return points;
  }();
  return kDisc;
}

DepthPatch::DepthPatch(const Box& box, cv::Size picture, const Camera& camera,
                       const DepthImage& depth)
    : values_(depth.values),
      unit_(static_cast<float>(depth.unit > 0 ? depth.unit
                                              : (values_.depth() == CV_16U ? 1e-3 : 1))) {
  const cv::Vec3d axis = cv::normalize(RayAt(camera, box.CentreX(), box.CentreY()));
  const cv::Vec3d right = cv::normalize(cv::Vec3d(0, 1, 0).cross(axis));
  const cv::Vec3d down = axis.cross(right);
  camera_from_view_ = cv::Matx33d(right[0], down[0], axis[0], right[1], down[1], axis[1], right[2],
                                  down[2], axis[2]);
  const auto place_of = [&](float x, float y) {
    const cv::Vec3d ray = RayAt(camera, x, y);
    return cv::Vec2f(cv::Vec2d(ray.dot(right), ray.dot(down)) / ray.dot(axis));
  };
  const cv::Vec2f across = (place_of(box.x2, box.CentreY()) - place_of(box.x1, box.CentreY())) / 2;
  const cv::Vec2f along = (place_of(box.CentreX(), box.y2) - place_of(box.CentreX(), box.y1)) / 2;
  const cv::Matx22f place_from_box(across[0], along[0], across[1], along[1]);

  const Box in_depth =
      box.Scaled(static_cast<float>(values_.cols) / static_cast<float>(picture.width),
                 static_cast<float>(values_.rows) / static_cast<float>(picture.height));
  centre_ = {in_depth.CentreX(), in_depth.CentreY()};
  half_sides_ = {in_depth.Width() / 2, in_depth.Height() / 2};
  pixels_from_place_ = cv::Matx22f::diag(half_sides_) * place_from_box.inv();
  radius_ = static_cast<float>(std::max(cv::norm(across), cv::norm(along)));
  pixel_side_ = radius_ / std::max(half_sides_[0], half_sides_[1]);

  Prefetch(values_, centre_, 1.2F * half_sides_);
  const auto sample = [&](const cv::Vec2f& in_box, std::vector<DepthPoint>& points) {
    const cv::Vec2f place = place_from_box * in_box;
    if (const float value = At(place); value > 0) points.push_back({place, value});
  };
  inside_.reserve(kPoints);
  for (const cv::Vec2f& point : UnitDisc()) sample(point, inside_);
  // The outermost seeds go once around.
  const float margin = 1.15F + 1.5F / std::min(half_sides_[0], half_sides_[1]);
  around_.reserve(21);
  for (const cv::Vec2f& point : std::span(UnitDisc()).last(21))
    sample(point * (margin / std::max(std::abs(point[0]), std::abs(point[1]))), around_);
}

float DepthPatch::Reach(const cv::Vec2f& direction) const {
  const cv::Vec2f pixels = pixels_from_place_ * direction;
  return 1 / std::max(std::abs(pixels[0]) / half_sides_[0], std::abs(pixels[1]) / half_sides_[1]);
}

cv::Vec3f DepthPatch::Direction(const cv::Vec2f& place) const {
  return cv::normalize(camera_from_view_ * cv::Vec3f(place[0], place[1], 1));
}

}  // namespace pomona
