#include "variations.h"

#include <opencv2/imgproc.hpp>
#include <optional>

#include "core/arithmetic.h"

namespace pomona {
namespace {

constexpr float kLeastCutSide = 24;  // in pixels; a smaller patch of colour may as well be a fruit

cv::Rect PixelsOf(const Box& box, const Image& image) {
  return cv::Rect(cv::Rect2f(box.x1, box.y1, box.Width(), box.Height())) &
         cv::Rect({}, image.size());
}

Box BoxOf(const cv::Rect2f& area) { return {area.x, area.y, area.br().x, area.br().y}; }

bool IsFree(const cv::Rect& area, const LabelledImage& photo) {
  return std::ranges::none_of(photo.labels, [&](const Label& label) {
    const cv::Rect fruit = PixelsOf(label.box, photo.image);
    return 5 * (fruit & area).area() > std::min(fruit.area(), area.area());
  });
}

cv::Rect AnyPlace(cv::Size size, const Image& image, Random& random) {
  return {cv::Point{random.Between(0, image.cols - size.width),
                    random.Between(0, image.rows - size.height)},
          size};
}

Image Middle(const Image& patch) {
  return patch(
      cv::Rect(patch.cols / 4, patch.rows / 4, DivideUp(patch.cols, 2), DivideUp(patch.rows, 2)));
}

// A leaf or a twig across it would show as edges.
bool IsInFullView(const Image& fruit) {
  Image small;
  cv::resize(Middle(fruit), small, {8, 8}, 0, 0, cv::INTER_AREA);
  const double steps = cv::norm(small.colRange(0, 7), small.colRange(1, 8), cv::NORM_L1) +
                       cv::norm(small.rowRange(0, 7), small.rowRange(1, 8), cv::NORM_L1);
  return steps < 0.12 * cv::norm(small, cv::NORM_L1);
}

struct Ripeness {
  int hue;           // in OpenCV's half degrees
  float saturation;  // gains
  float light;

  explicit Ripeness(Random& random)
      : hue(random.Chance(0.1) ? random.Between(-45, -5) : random.Between(-5, 35)),
        saturation(random.Uniform(1, 2.2F)),
        light(hue < 0 ? random.Uniform(0.4F, 0.9F) : 1) {}  // plums and cherries are dark

  Image Apply(const Image& fruit, Random& random) const {
    Image mean(1, 1);
    mean.setTo(cv::mean(Middle(fruit)));
    cv::cvtColor(mean, mean, cv::COLOR_RGB2HSV);
    return Tinted(fruit, hue + random.Between(-4, 4) - mean(0)[0] + 180, saturation) * light;
  }
};

// Each pixel's share in the fruit that fills `patch`: the oval, less what has another colour than
// its middle, which is mostly leaves.
cv::Mat1f FruitShare(const Image& patch) {
  const cv::Size2f size = patch.size();
  cv::Mat1b oval = cv::Mat1b::zeros(patch.size());
  cv::ellipse(oval, {cv::Point2f(size - cv::Size2f(1, 1)) / 2, size * 0.97F, 0}, 255, cv::FILLED);
  cv::Mat3b lab;
  cv::cvtColor(patch, lab, cv::COLOR_RGB2Lab);
  cv::Scalar middle;
  cv::Scalar spread;
  cv::meanStdDev(Middle(lab), middle, spread);
  const cv::Scalar reach = spread * 2 + cv::Scalar(40, 6, 8);
  cv::Mat1b alike;
  cv::inRange(lab, middle - reach, middle + reach, alike);
  cv::medianBlur(alike, alike, 1 + 2 * (patch.cols / 12));  // also fills the highlights
  cv::Mat1f share;
  cv::Mat(alike & oval).convertTo(share, CV_32F, 1.0 / 255);
  cv::GaussianBlur(share, share, {}, 0.012 * size.width + 0.4);
  return share;
}

void Blend(const Image& patch, const cv::Mat1f& share, Image target) {
  cv::blendLinear(patch, target.clone(), share, 1 - share, target);
}

// 0 on the brightest of `ground`, which stands for leaves in front, and 1 elsewhere.
cv::Mat1f Gaps(const Image& ground, Random& random) {
  cv::Mat1b light;
  cv::cvtColor(ground, light, cv::COLOR_RGB2GRAY);
  cv::GaussianBlur(light, light, {}, 0.08 * ground.cols);
  cv::Scalar mean;
  cv::Scalar spread;
  cv::meanStdDev(light, mean, spread);
  cv::Mat1f gaps;
  cv::Mat(light <= mean[0] + spread[0] * random.Uniform(0.2F, 2.5F))
      .convertTo(gaps, CV_32F, 1.0 / 255);
  cv::GaussianBlur(gaps, gaps, {}, 0.6);
  return gaps;
}

void GraftOne(LabelledImage& photo, const LabelledImage& donor, float side,
              const std::optional<Ripeness>& ripeness, Random& random) {
  if (donor.labels.empty()) return;
  const Box& fruit = donor.labels[random.Between(0, static_cast<int>(donor.labels.size()) - 1)].box;
  cv::Rect from = PixelsOf(fruit, donor.image);
  const auto [narrow, wide] = std::minmax(from.width, from.height);
  if (static_cast<float>(narrow) < std::max(kLeastCutSide, side / 2) || 4 * wide > 5 * narrow)
    return;
  cv::Mat1f share = FruitShare(donor.image(from));
  if (cv::mean(share)[0] < 0.62 || !IsInFullView(donor.image(from))) return;

  const float stretch = AnyScale(0.88F, 1.2F, random);
  const cv::Rect to = AnyPlace(cv::Size2f(side / stretch, side * stretch), photo.image, random);
  const bool is_sham = side >= kLeastCutSide && random.Chance(0.3);
  if (is_sham) from = AnyPlace(from.size(), donor.image, random);
  if (!IsFree(to, photo) || (is_sham && !IsFree(from, donor))) return;

  Image patch = ripeness ? ripeness->Apply(donor.image(from), random) : donor.image(from).clone();
  cv::resize(patch * random.Uniform(0.7F, 1.05F), patch, to.size(), 0, 0, cv::INTER_AREA);
  cv::resize(share, share, to.size(), 0, 0, cv::INTER_AREA);
  share = share.mul(Gaps(photo.image(to), random));
  if (cv::mean(share)[0] < 0.3) return;
  Blend(patch, share, photo.image(to));
  if (!is_sham) photo.labels.push_back({BoxOf(cv::boundingRect(cv::Mat(share > 0.3)) + to.tl())});
}

}  // namespace

float AnyScale(float low, float high, Random& random) {
  return low * std::pow(high / low, random.Uniform(0, 1));
}

LabelledImage RandomCrop(const LabelledImage& photo, float least, Random& random) {
  const auto most = static_cast<float>(std::min(photo.image.cols, photo.image.rows));
  const int side = RoundToInt(most * random.Uniform(least, 1));
  const cv::Rect2f area = AnyPlace({side, side}, photo.image, random);
  const bool turned = random.Chance(0.2);
  LabelledImage crop{turned ? Image(photo.image(area).t()) : photo.image(area).clone(), {}};
  for (const Label& label : photo.labels) {
    const Box whole = label.box.Shifted(-area.x, -area.y);
    const Box seen = whole.ClippedTo({0, 0, area.width, area.height});
    if (IsLearnable(seen, whole))
      crop.labels.push_back({turned ? Box{seen.y1, seen.x1, seen.y2, seen.x2} : seen});
  }
  return crop;
}

Image Tinted(const Image& image, int turn, float saturation) {
  Image tinted;
  cv::cvtColor(image, tinted, cv::COLOR_RGB2HSV);
  for (cv::Vec3b& pixel : tinted) {
    pixel[0] = static_cast<uint8_t>((pixel[0] + turn + 180) % 180);
    pixel[1] = cv::saturate_cast<uint8_t>(static_cast<float>(pixel[1]) * saturation);
  }
  cv::cvtColor(tinted, tinted, cv::COLOR_HSV2RGB);
  return tinted;
}

void Ripen(LabelledImage& photo, Random& random) {
  const Ripeness ripeness(random);
  const Image original = photo.image.clone();
  for (const Label& label : photo.labels) {
    const cv::Rect area = PixelsOf(label.box, original);
    if (area.empty() || random.Chance(0.2)) continue;
    Blend(ripeness.Apply(original(area), random), FruitShare(original(area)), photo.image(area));
  }
}

void Graft(LabelledImage& photo, std::span<const LabelledImage> donors, float side,
           Random& random) {
  const auto ripeness = random.Chance(0.7) ? std::optional(Ripeness(random)) : std::nullopt;
  // Most tries find no fruit that is whole and large enough.
  for (int tries = RoundToInt(random.Uniform(300, 1500) / std::min(side, 40.F)); tries > 0;
       --tries) {
    const LabelledImage& donor = donors[random.Between(0, static_cast<int>(donors.size()) - 1)];
    GraftOne(photo, donor, side * AnyScale(0.75F, 1.3F, random), ripeness, random);
  }
}

void Rephotograph(Image& image, Random& random) {
  const cv::Vec3f gains{AnyScale(0.85F, 1.15F, random), 1, AnyScale(0.8F, 1.2F, random)};
  const float gamma = AnyScale(0.65F, 1.7F, random);
  cv::Mat3b table(1, 256);
  for (int level = 0; level < 256; ++level)
    table(level) = gains * (255 * std::pow(static_cast<float>(level) / 255, gamma));
  cv::LUT(image, table, image);

  Image soft;
  cv::GaussianBlur(image, soft, {}, random.Uniform(0.6F, 1.6F));
  const float sharpness = random.Uniform(0, 2);  // 1 changes nothing
  cv::addWeighted(image, sharpness, soft, 1 - sharpness, 0, image);

  if (!random.Chance(0.3)) return;
  cv::Mat3s noise(image.size());
  cv::RNG(random.Between(1, 1 << 30))
      .fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(random.Uniform(1, 8)));
  cv::add(image, noise, image, cv::noArray(), CV_8U);
}

}  // namespace pomona
