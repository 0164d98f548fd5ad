#include "harvest/stereo.h"

#include <opencv2/imgproc.hpp>

#include "core/error.h"

namespace pomona {
namespace {

constexpr double kNearest = 0.25;  // in metres
constexpr int kWindow = 7;
constexpr float kUniqueness = 0.8F;  // the best cost, at most, as a share of any distant other

// The slope across each row, which two cameras agree on even if their exposures differ.
cv::Mat1b Texture(const Image& picture) {
  constexpr int kLimit = 40;  // or the edge of a leaf would outvote the fruit's skin
  cv::Mat1b grey;
  cv::cvtColor(picture, grey, cv::COLOR_RGB2GRAY);
  cv::Sobel(grey, grey, CV_8U, 1, 0, 3, 1, kLimit);
  return cv::min(grey, 2 * kLimit);
}

// The disparity of least cost, with a fraction, or 0.
float BestDisparity(std::span<const uint16_t> costs) {
  const auto best = std::ranges::min_element(costs);
  if (best == costs.begin() || best + 1 == costs.end()) return 0;
  const auto is_rival = [&](uint16_t cost) {
    return kUniqueness * static_cast<float>(cost) <= static_cast<float>(*best);
  };
  if (std::any_of(costs.begin(), best - 1, is_rival) ||
      std::any_of(best + 2, costs.end(), is_rival))
    return 0;
  // Sums of absolute differences rise in a V, and not in a parabola.
  const int rise = std::max(best[-1], best[1]) - *best;
  return static_cast<float>(best - costs.begin()) +
         static_cast<float>(best[-1] - best[1]) / static_cast<float>(2 * rise);
}

void MatchArea(const cv::Mat1b& left, const cv::Mat1b& padded_right, cv::Rect area, int range,
               double focal_baseline, cv::Mat1f& depth) {
  cv::Mat1w costs(range, area.area());
  cv::Mat1b difference;
  for (int disparity = 0; disparity < range; ++disparity) {
    cv::absdiff(left(area), padded_right(area + cv::Point(range - disparity, 0)), difference);
    cv::boxFilter(difference, costs.row(disparity).reshape(1, area.height), CV_16U,
                  {kWindow, kWindow}, {-1, -1}, /*normalize=*/false);
  }
  costs = costs.t();
  for (int pixel = 0; pixel < area.area(); ++pixel) {
    const cv::Point at = area.tl() + cv::Point(pixel % area.width, pixel / area.width);
    const float disparity = BestDisparity({costs[pixel], static_cast<size_t>(range)});
    if (disparity > 0 && disparity <= static_cast<float>(at.x))
      depth(at) = static_cast<float>(focal_baseline / disparity);
  }
}

}  // namespace

DepthImage DepthFromStereo(const Image& left, const Image& right, std::span<const Fruit> fruits,
                           const Camera& camera) {
  CheckCamera(camera, left.size());
  if (camera.distortion != Camera{}.distortion)
    throw Error(
        "the camera has distortion, so it does not describe a rectified pair; read it as "
        "rectified");
  if (left.size() != right.size()) {
    throw Error("the left picture is {}x{}, but the right {}x{}", left.cols, left.rows, right.cols,
                right.rows);
  }
  if (!(camera.baseline > 0 && camera.baseline < 2)) {
    throw Error(
        "the stereo baseline is {} m; give the right camera's calibration, in metres, or "
        "--baseline",
        camera.baseline);
  }
  const double focal_baseline = camera.fx * camera.baseline;
  const int range = static_cast<int>(
      std::clamp<double>(focal_baseline / kNearest + 2, 4, std::max(4, left.cols)));
  const cv::Mat1b left_texture = Texture(left);
  cv::Mat1b right_texture;
  cv::copyMakeBorder(Texture(right), right_texture, 0, 0, range, 0, cv::BORDER_CONSTANT);
  cv::Mat1f depth = cv::Mat1f::zeros(left.size());
  for (const Fruit& fruit : fruits) {
    const Box box =
        fruit.box.ClippedTo({0, 0, static_cast<float>(left.cols), static_cast<float>(left.rows)});
    if (!(box.Area() > 0)) continue;
    const float margin = 0.15F * std::max(box.Width(), box.Height()) + kWindow;
    const cv::Rect area = cv::Rect(cv::Point2f(box.x1 - margin, box.y1 - margin),
                                   cv::Point2f(box.x2 + margin, box.y2 + margin)) &
                          cv::Rect({}, left.size());
    // In bands, which bounds the memory for a fruit that fills the picture.
    constexpr int kBand = 128;
    for (int top = area.y; top < area.br().y; top += kBand) {
      MatchArea(left_texture, right_texture, area & cv::Rect(area.x, top, area.width, kBand), range,
                focal_baseline, depth);
    }
  }
  return {depth};
}

}  // namespace pomona
