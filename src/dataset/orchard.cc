#include "dataset/orchard.h"

#include <fmt/format.h>

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "dataset/label_formats.h"
#include "image/image_file.h"

namespace pomona {
namespace {

using Colour = cv::Vec3f;  // RGB, where 1 is white

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kMinVisibleShare = 0.45F;

struct Light {
  cv::Vec3f direction;  // towards the sun; z points at the camera
  Colour tint;
  float ambient = 0;
};

Light DrawLight(Random& random) {
  const float warmth = random.Uniform(-0.12F, 0.12F);
  const float exposure = random.Uniform(0.6F, 1.3F);
  const cv::Vec3f sun{random.Uniform(-1, 1), random.Uniform(-1, 0.2F), random.Uniform(0.2F, 1)};
  return {cv::normalize(sun), Colour(1 + warmth, 1, 1 - warmth) * exposure,
          random.Uniform(0.3F, 0.6F)};
}

// Paints back to front, and remembers which fruit shows in each pixel.
class Scene {
 public:
  Scene(cv::Size size, int seed, const OrchardStyle& style)
      : style_(style),
        random_{seed},
        light_(DrawLight(random_)),
        colours_(size),
        owners_(cv::Mat1b::zeros(size)),
        unit_(style.zoom * static_cast<float>(std::max(size.width, size.height))) {}

  LabelledImage Render() {
    const auto leaves = [&](float usual) {
      return RoundToInt(usual / std::min(style_.zoom * style_.zoom, style_.zoom));
    };
    PaintDistance();
    for (int leaf = 0; leaf < leaves(70); ++leaf)
      PaintLeaf(AnyPoint(), random_.Uniform(0.3F, 0.7F));
    cv::GaussianBlur(colours_, colours_, {}, unit_ / 250);
    for (int branch = 0; branch < 3; ++branch) PaintBranch();
    for (int leaf = 0; leaf < leaves(30); ++leaf) PaintLeaf(AnyPoint(), random_.Uniform(0.6F, 1));
    for (int count = random_.Between(style_.min_fruit, style_.max_fruit); count > 0; --count)
      PaintFruit();
    for (const Ball& fruit : fruits_) {
      const cv::Point2f offset{random_.Uniform(-1.6F, 1.6F), random_.Uniform(-1.6F, 1.6F)};
      PaintLeaf(fruit.centre + offset * fruit.radius, random_.Uniform(0.8F, 1.2F));
    }
    return {Develop(), Labels()};
  }

 private:
  struct Ball {
    cv::Point2f centre;
    float radius = 0;
    int class_id = 0;
    int area = 0;
  };

  cv::Point2f AnyPoint() {
    const cv::Size2f size = colours_.size();
    return {random_.Uniform(0, size.width), random_.Uniform(0, size.height)};
  }

  // From green through yellow and red to purple.
  Colour AnySkin() {
    const float hue = std::fmod(random_.Uniform(300, 460), 360.F);
    cv::Mat3f colour(1, 1, Colour{hue, random_.Uniform(0.45F, 0.95F), random_.Uniform(0.45F, 1)});
    cv::cvtColor(colour, colour, cv::COLOR_HSV2RGB);
    return colour(0);
  }

  void PaintDistance() {
    cv::Mat3f patches(6, 6);
    for (Colour& patch : patches) {
      const Colour base =
          random_.Chance(0.15) ? Colour(0.7F, 0.8F, 0.95F) : Colour(0.13F, 0.2F, 0.1F);
      patch = base * random_.Uniform(0.5F, 1.2F);
    }
    cv::resize(patches, colours_, colours_.size());
  }

  void PaintBranch() {
    const cv::Point2f from = AnyPoint();
    cv::line(colours_, from, AnyPoint(), Colour(0.3F, 0.22F, 0.14F) * random_.Uniform(0.6F, 1.2F),
             std::max(1, RoundToInt(unit_ * random_.Uniform(0.006F, 0.02F))));
  }

  void PaintLeaf(cv::Point2f centre, float brightness) {
    const float length = unit_ * random_.Uniform(0.05F, 0.1F);
    const float angle = random_.Uniform(0, 2 * kPi);
    const cv::Point2f along(std::cos(angle), std::sin(angle));
    const bool withered = style_.any_colour && random_.Chance(0.15);
    const Colour green =
        (withered ? AnySkin() : Colour(random_.Uniform(0.12F, 0.3F), 0.45F, 0.14F)) * brightness;
    const cv::Rect bounds = Around(centre, length);
    cv::Mat1b mask = cv::Mat1b::zeros(bounds.size());
    cv::Mat3f paint(bounds.size());
    for (int y = 0; y < bounds.height; ++y) {
      for (int x = 0; x < bounds.width; ++x) {
        const cv::Point2f offset = (cv::Point2f(bounds.tl() + cv::Point(x, y)) - centre) / length;
        const float u = offset.dot(along);
        const auto v = static_cast<float>(offset.cross(along));
        if (std::abs(v) >= 0.42F * (1 - u * u)) continue;
        mask(y, x) = 1;
        // The two halves of a leaf meet at its rib and catch the light differently.
        paint(y, x) = green * (std::abs(v) < 0.03F ? 1.4F : (v > 0 ? 1.1F : 0.8F));
      }
    }
    if (HidesTooMuch(bounds, mask)) return;
    paint.copyTo(colours_(bounds), mask);
    owners_(bounds).setTo(0, mask);
  }

  void PaintFruit() {
    Ball fruit{AnyPoint(), unit_ * random_.Uniform(0.04F, 0.1F), random_.Between(0, 1)};
    Colour skin = fruit.class_id == 1 ? Colour(0.95F, random_.Uniform(0.15F, 0.45F), 0.08F)
                                      : Colour(random_.Uniform(0.45F, 0.65F), 0.75F, 0.2F);
    if (style_.any_colour) skin = AnySkin();
    const cv::Vec3f halfway = cv::normalize(light_.direction + cv::Vec3f(0, 0, 1));
    const cv::Rect bounds = Around(fruit.centre, fruit.radius);
    cv::Mat1b mask = cv::Mat1b::zeros(bounds.size());
    cv::Mat3f paint(bounds.size());
    for (int y = 0; y < bounds.height; ++y) {
      for (int x = 0; x < bounds.width; ++x) {
        const cv::Point2f offset =
            (cv::Point2f(bounds.tl() + cv::Point(x, y)) - fruit.centre) / fruit.radius;
        if (offset.dot(offset) >= 1) continue;
        const cv::Vec3f normal(offset.x, offset.y, std::sqrt(1 - offset.dot(offset)));
        const float diffuse = std::max(0.F, normal.dot(light_.direction));
        const float gloss = 0.5F * std::pow(std::max(0.F, normal.dot(halfway)), 40.F);
        mask(y, x) = 1;
        paint(y, x) = skin * std::lerp(diffuse, 1.F, light_.ambient) + Colour::all(gloss);
      }
    }
    if (HidesTooMuch(bounds, mask)) return;
    fruit.area = cv::countNonZero(mask);
    fruits_.push_back(fruit);
    paint.copyTo(colours_(bounds), mask);
    owners_(bounds).setTo(static_cast<double>(fruits_.size()), mask);
  }

  cv::Rect Around(cv::Point2f centre, float reach) const {
    const cv::Point2f corner(reach + 1, reach + 1);
    return cv::Rect(centre - corner, centre + corner) & cv::Rect({}, colours_.size());
  }

  // A fruit that hardly shows would get a label that no detector could learn.
  bool HidesTooMuch(const cv::Rect& bounds, const cv::Mat1b& mask) const {
    if (bounds.empty()) return true;
    if (cv::countNonZero(owners_(bounds)) == 0) return false;
    cv::Mat1b owners = owners_.clone();
    owners(bounds).setTo(0, mask);
    for (int index = 0; index < std::ssize(fruits_); ++index) {
      const auto visible = static_cast<float>(cv::countNonZero(owners == index + 1));
      if (visible < kMinVisibleShare * static_cast<float>(fruits_[index].area)) return true;
    }
    return false;
  }

  // Exposure, white balance, lens blur and sensor noise.
  Image Develop() {
    cv::GaussianBlur(colours_, colours_, {}, 0.5);
    for (Colour& colour : colours_) {
      colour = colour.mul(light_.tint) + Colour::all(random_.Normal(0.015F));
    }
    Image image;
    colours_.convertTo(image, CV_8U, 255);
    return image;
  }

  std::vector<Label> Labels() const {
    std::vector<Label> labels;
    for (int index = 0; index < std::ssize(fruits_); ++index) {
      const cv::Rect2f seen = cv::boundingRect(owners_ == index + 1);
      labels.push_back({{seen.x, seen.y, seen.br().x, seen.br().y}, fruits_[index].class_id});
    }
    return labels;
  }

  OrchardStyle style_;
  Random random_;
  Light light_;
  cv::Mat3f colours_;
  cv::Mat1b owners_;  // 1 + the index of the fruit that shows, or 0
  float unit_;        // all lengths are shares of this
  std::vector<Ball> fruits_;
};

}  // namespace

LabelledImage RenderOrchard(cv::Size size, int seed, const OrchardStyle& style) {
  return Scene(size, seed, style).Render();
}

fs::path WriteOrchardDataset(const fs::path& folder, const OrchardOptions& options) {
  for (int seed = 0; seed < options.train_images + options.val_images; ++seed) {
    const LabelledImage scene = RenderOrchard(options.size, seed);
    const std::string name =
        fmt::format("{}/orchard_{:04}", seed < options.train_images ? "train" : "val", seed);
    WriteJpeg(folder / "images" / (name + ".jpg"), scene.image);
    WriteFile(folder / "labels" / (name + ".txt"),
              FormatYolo({{}, scene.image.size(), scene.labels}));
  }
  WriteFile(folder / "data.yaml", "train: images/train\nval: images/val\nnames: [unripe, ripe]\n");
  return folder / "data.yaml";
}

}  // namespace pomona
