#include "harvest/look.h"

#include <algorithm>
#include <array>

namespace pomona {
namespace {

constexpr float kTolerance = 0.08F;  // of the colour's length
constexpr float kSensorNoise = 4;
constexpr float kDeepestShade = 0.75F;
constexpr int kEnoughSkin = 8;  // of 64 samples

// In a grid over the box.
template <int kAcross>
auto Sample(const Image& pixels, const Box& box, float margin) {
  const auto place = [&](float low, float high, int step, int limit) {
    const float at =
        low + (high - low) * (margin + (1 - 2 * margin) * static_cast<float>(step) / (kAcross - 1));
    return static_cast<int>(std::clamp(at, 0.F, static_cast<float>(limit - 1)));
  };
  std::array<cv::Vec3b, size_t{kAcross} * kAcross> samples;
  for (int index = 0; index < std::ssize(samples); ++index) {
    samples[index] = pixels(place(box.y1, box.y2, index / kAcross, pixels.rows),
                            place(box.x1, box.x2, index % kAcross, pixels.cols));
  }
  return samples;
}

}  // namespace

Look::Look(const Image& pixels, const Box& box) {
  auto samples = Sample<3>(pixels, box, 0.25F);
  // The second brightest: leaves are darker than most fruit, and the first may be a highlight.
  std::ranges::nth_element(
      samples, samples.begin() + 1, std::greater(),
      [](const cv::Vec3b& colour) { return colour[0] + colour[1] + colour[2]; });
  colour_ = samples[1];
}

bool Look::ShowsIn(const Image& pixels, const Box& box) const {
  const cv::Vec3f skin = colour_;
  const float tolerance = kTolerance * std::sqrt(skin.dot(skin));
  const cv::Vec3f light_of = skin / (skin.dot(skin) + 1);
  const auto is_skin = [&](const cv::Vec3f& sample) {
    const float light = std::clamp(sample.dot(light_of), kDeepestShade, 1 / kDeepestShade);
    const cv::Vec3f off = sample - light * skin;
    const float allowed = tolerance * light + kSensorNoise;
    return off.dot(off) < allowed * allowed;
  };
  return std::ranges::count_if(Sample<8>(pixels, box, 0.05F), is_skin) >= kEnoughSkin;
}

}  // namespace pomona
