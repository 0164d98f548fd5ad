#include "curate/alterations.h"

#include <array>
#include <opencv2/imgproc.hpp>

#include "image/letterbox.h"
#include "image/orientation.h"

namespace pomona {
namespace {

// The persimmon paper gives this. Neither gives any other strength.
constexpr float kSaltAndPepperDensity = 0.3F;

// Flips and quarter turns are just what EXIF's orientations do.
constexpr int kMirroredLeftToRight = 2;
constexpr int kHalfTurn = 3;
constexpr int kMirroredTopToBottom = 4;
constexpr int kQuarterTurnClockwise = 6;

LabelledImage Reoriented(const LabelledImage& picture, int tag) {
  LabelledImage turned{TurnUpright(picture.image, tag), picture.labels};
  const cv::Size2f before = picture.image.size();
  const cv::Size2f after = turned.image.size();
  for (Label& label : turned.labels) {
    label.box = TurnUpright(label.box.Scaled(1 / before.width, 1 / before.height), tag)
                    .Scaled(after.width, after.height);
  }
  return turned;
}

template <int kTag>
LabelledImage Reorient(const LabelledImage& picture, Random& /*random*/) {
  return Reoriented(picture, kTag);
}

LabelledImage Turn(const LabelledImage& picture, Random& random) {
  return Reoriented(picture, random.Chance(0.5) ? kQuarterTurnClockwise : kHalfTurn);
}

LabelledImage Rotate(const LabelledImage& picture, Random& random) {
  const float degrees = random.Uniform(5, 45);
  return Rotated(picture, random.Chance(0.5) ? degrees : -degrees);
}

// Many times quicker than Random, for a draw at every pixel.
cv::RNG PixelRandom(Random& random) { return {static_cast<uint64_t>(random.Between(1, 1 << 30))}; }

LabelledImage AddNoise(const LabelledImage& picture, Random& random) {
  const float deviation = random.Uniform(8, 20);
  cv::Mat3s noise(picture.image.size());
  PixelRandom(random).fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(deviation));
  LabelledImage noisy{{}, picture.labels};
  cv::add(picture.image, noise, noisy.image, {}, CV_8U);
  return noisy;
}

LabelledImage AddSaltAndPepper(const LabelledImage& picture, Random& random) {
  cv::Mat1f draws(picture.image.size());
  PixelRandom(random).fill(draws, cv::RNG::UNIFORM, 0, 1);
  LabelledImage noisy{picture.image.clone(), picture.labels};
  noisy.image.setTo(0, draws < kSaltAndPepperDensity / 2);
  noisy.image.setTo(255, draws >= 1 - kSaltAndPepperDensity / 2);
  return noisy;
}

LabelledImage ChangeIntensity(const LabelledImage& picture, Random& random) {
  const float change = random.Uniform(0.15F, 0.4F);
  return {picture.image * (random.Chance(0.5) ? 1 + change : 1 - change), picture.labels};
}

// Saturation, contrast and brightness, as one linear map. Hue tells ripeness, so it stays.
LabelledImage JitterColour(const LabelledImage& picture, Random& random) {
  const float saturation = random.Uniform(0.7F, 1.3F);
  const float contrast = random.Uniform(0.7F, 1.3F);
  const float brightness = random.Uniform(0.7F, 1.3F);
  const auto mean = static_cast<float>(cv::sum(cv::mean(picture.image))[0] / 3);
  cv::Matx34f map;
  for (int out = 0; out < 3; ++out) {
    for (int in = 0; in < 3; ++in)
      map(out, in) = contrast * ((in == out ? saturation : 0) + (1 - saturation) / 3);
    map(out, 3) = (1 - contrast) * mean;
  }
  LabelledImage jittered{{}, picture.labels};
  cv::transform(picture.image, jittered.image, brightness * map);
  return jittered;
}

constexpr auto kAlterations =
    std::to_array<Alteration>({{"hflip", Reorient<kMirroredLeftToRight>},
                               {"vflip", Reorient<kMirroredTopToBottom>},
                               {"noise", AddNoise},
                               {"rotate", Rotate},
                               {"intensity", ChangeIntensity},
                               {"salt-pepper", AddSaltAndPepper},
                               {"turn", Turn},
                               {"turn90", Reorient<kQuarterTurnClockwise>},
                               {"turn180", Reorient<kHalfTurn>},
                               {"jitter", JitterColour}});

}  // namespace

std::span<const Alteration> Alterations() { return kAlterations; }

LabelledImage Rotated(const LabelledImage& picture, float degrees) {
  const cv::Size2f size = picture.image.size();
  // OpenCV maps pixel centres, and boxes measure from pixel edges: hence the halves.
  const cv::Matx23f turn =
      cv::getRotationMatrix2D_({size.width / 2 - 0.5F, size.height / 2 - 0.5F}, degrees, 1);
  LabelledImage rotated;
  cv::warpAffine(picture.image, rotated.image, turn, picture.image.size(), cv::INTER_LINEAR,
                 cv::BORDER_CONSTANT, cv::Scalar::all(kPaddingGrey));
  for (const auto& [box, class_id] : picture.labels) {
    // Fruit are round, so turn the ellipse inside the box. Its corners would swell it by up to 41%.
    const cv::Vec2f centre = turn * cv::Vec3f(box.CentreX() - 0.5F, box.CentreY() - 0.5F, 1);
    const Box whole =
        Box::FromCentre(centre[0] + 0.5F, centre[1] + 0.5F,
                        std::hypot(turn(0, 0) * box.Width(), turn(0, 1) * box.Height()),
                        std::hypot(turn(1, 0) * box.Width(), turn(1, 1) * box.Height()));
    const Box visible = whole.ClippedTo({0, 0, size.width, size.height});
    if (visible == whole || IsLearnable(visible, whole))
      rotated.labels.push_back({visible, class_id});
  }
  return rotated;
}

}  // namespace pomona
