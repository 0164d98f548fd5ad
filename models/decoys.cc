#include "decoys.h"

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "image/text_renderer.h"

namespace pomona {
namespace {

using Colour = cv::Vec3f;  // RGB, where 1 is white

Image SmoothNoise(int side, int cells, int darkest, Random& random) {
  Image coarse(cells, cells);
  for (cv::Vec3b& cell : coarse) cell = cv::Vec3b::all(random.Between(darkest, 255));
  cv::resize(coarse, coarse, {side, side}, 0, 0, cv::INTER_CUBIC);
  return coarse;
}

Colour FromHsv(float degrees, float saturation, float value) {
  cv::Mat3f colour(1, 1, Colour{std::fmod(degrees, 360.F), saturation, value});
  cv::cvtColor(colour, colour, cv::COLOR_HSV2RGB);
  return colour(0);
}

// Mostly from red to yellow-green, as fruit are.
float TemptingHue(Random& random) {
  return random.Chance(0.7) ? random.Uniform(330, 450) : random.Uniform(0, 360);
}

// Paints one thing, part by part. Lengths are in its radius, from its centre, along its own axes.
class Painter {
 public:
  Painter(Image& picture, Random& random)
      : picture_(picture),
        random_(random),
        centre_{random.Uniform(0, static_cast<float>(picture.cols)),
                random.Uniform(0, static_cast<float>(picture.rows))},
        radius_(9 * std::exp(random.Uniform(0, 2.2F))),
        lean_(random.Uniform(-0.4F, 0.4F)),
        squash_(random.Chance(0.5) ? 1 : random.Uniform(0.55F, 1)),
        sun_(cv::normalize(cv::Vec3f{random.Uniform(-1, 1), random.Uniform(-1, 0.3F), 0.8F})) {}

  // Also a cup from above, a dial, a lamp or a coin.
  void Wheel() {
    for (float size = 1; size > 0.15F;) {
      const float shift = (1 - size) * random_.Uniform(-0.25F, 0.25F);
      Paint(Oval({0, shift}, size, size * squash_), size == 1 ? Any() : AnyOrDark(), 0.2F);
      size *= random_.Uniform(0.35F, 0.85F);
    }
    const int spokes = random_.Chance(0.3) ? random_.Between(3, 12) : 0;
    for (int spoke = 0; spoke < spokes; ++spoke) Paint(Ray(spoke, spokes, 0.9F, 0.04F), Grey(), 0);
  }

  void Eye() {
    Paint(Oval({}, 2.2F, 1.8F), Skin(), 0.1F);
    Paint(Oval({}, 1.4F, 1.02F), random_.Chance(0.5) ? Dark() : Grey(), 0.3F);
    Paint(Oval({}, 1, 0.92F), Vivid().mul(Colour::all(0.7F)), 0.6F);
    Paint(Oval({}, random_.Uniform(0.15F, 0.5F), random_.Uniform(0.4F, 0.75F)), Dark(), 0);
    Paint(Oval({0.25F, -0.3F}, 0.12F, 0.1F), Colour::all(1), 0);
  }

  void Flower() {
    const Colour colour = random_.Chance(0.2) ? Colour::all(0.95F) : Vivid();
    const int petals = random_.Between(5, 22);
    const float width = random_.Uniform(1.5F, 3) / static_cast<float>(petals);
    float length = 1.1F;
    for (int layer = random_.Between(1, 4); layer > 0; --layer, length *= 0.72F) {
      lean_ += 0.4F;
      for (int petal = 0; petal < petals; ++petal) {
        Paint(Ray(petal, petals, length * random_.Uniform(0.85F, 1.1F), width * length),
              colour * random_.Uniform(0.75F, 1.1F), 0.4F);
      }
    }
    Paint(Oval({}, 0.25F, 0.25F * squash_), random_.Chance(0.5) ? colour * 0.6F : Vivid(), 0.5F);
  }

  void Head() {
    const Colour skin = Skin();
    const Colour hair = random_.Chance(0.6) ? Dark() : Skin() * 0.7F;
    const float gaze = random_.Uniform(-0.25F, 0.25F);
    Paint({{0, 1.1F}, {1.7F, 1.7F}, {2, 4.5F}, {-2, 4.5F}, {-1.7F, 1.7F}}, AnyOrDark(), 0.1F);
    Paint(Oval({0, 0.9F}, 0.45F, 0.7F), skin * 0.85F, 0.5F);
    if (random_.Chance(0.8)) Paint(Oval({0, -0.3F}, random_.Uniform(0.8F, 1.1F), 0.9F), hair, 0.5F);
    Paint(Oval({}, 0.76F, 1), skin, 0.8F);
    Paint(Oval({gaze, 0.15F}, 0.13F, 0.22F), skin, 1);
    for (const float x : {gaze - 0.3F, gaze + 0.3F}) {
      Paint(Oval({x, -0.1F}, 0.18F, 0.11F), skin * 0.7F, 0);
      Paint(Oval({x, -0.1F}, 0.08F, 0.06F), Dark(), 0);
      Paint(Oval({x, -0.28F}, 0.19F, 0.035F), hair, 0);
    }
    Paint(Oval({gaze, 0.54F}, 0.26F, 0.07F), skin.mul({0.8F, 0.55F, 0.6F}), 0);
  }

  // A limb, a pipe or a car's panel: shaded as fruit are, but long or bent.
  void Tube() {
    lean_ *= 8;
    const float width = random_.Uniform(0.3F, 0.9F);
    const float bend = random_.Uniform(-0.25F, 0.25F);
    const float corner = random_.Uniform(0.2F, 1);
    Outline outline;
    for (int step = 0; step < kCorners; ++step) {
      const cv::Point2f on = OnCircle(step, kCorners);
      const float x = std::copysign(2.2F * std::pow(std::abs(on.x), corner), on.x);
      const float y = std::copysign(width * std::pow(std::abs(on.y), corner), on.y);
      outline.emplace_back(x, y + bend * x * x);
    }
    Paint(outline, random_.Chance(0.3) ? Skin() : Any(), 1);
  }

  // A stone, a knob or a lamp.
  void GreyBall() { Paint(Oval({}, 1, squash_), Grey(), 1); }

  void Print(TextRenderer& renderer) {
    constexpr std::string_view kLetters = "ooooOO00QeeaacCdbpgq689DGtnrisl   .,";
    const bool on_paper = random_.Chance(0.7);
    const Colour paper = random_.Chance(0.6) ? Colour::all(random_.Uniform(0.6F, 1)) : Any();
    if (on_paper) Paint({{-4, -2}, {4, -2}, {4, 2}, {-4, 2}}, paper, 0);
    const Colour ink = random_.Chance(0.5) ? Dark() : Any();
    for (const float line : {-1.8F, 0.F}) {
      std::string text(random_.Between(1, 7), ' ');
      for (char& letter : text) letter = kLetters[random_.Between(0, kLetters.size() - 1)];
      cv::Mat1b coverage = renderer.Render(text, RoundToInt(1.5 * radius_));
      if (coverage.empty()) continue;
      const int bold = RoundToInt(radius_ * random_.Uniform(0, 0.08F));
      cv::dilate(coverage, coverage, {}, {-1, -1}, bold);
      Blend(coverage, centre_ + radius_ * cv::Point2f(-3.5F, line), ink, 0);
    }
  }

 private:
  using Outline = std::vector<cv::Point2f>;
  static constexpr int kCorners = 40;

  Colour Vivid() {
    const float hue = TemptingHue(random_);
    return FromHsv(hue, random_.Uniform(0.5F, 1), random_.Uniform(0.6F, 1));
  }
  Colour Skin() {
    return FromHsv(random_.Uniform(10, 32), random_.Uniform(0.2F, 0.6F), random_.Uniform(0.35F, 1));
  }
  Colour Grey() { return FromHsv(random_.Uniform(0, 360), 0.06F, random_.Uniform(0.3F, 1)); }
  Colour Dark() { return FromHsv(25, random_.Uniform(0, 0.6F), random_.Uniform(0.02F, 0.25F)); }
  Colour Any() { return random_.Chance(0.5) ? Vivid() : Grey(); }
  Colour AnyOrDark() { return random_.Chance(0.4) ? Dark() : Any(); }

  static cv::Point2f OnCircle(int step, int steps) {
    const double angle = 2 * CV_PI * step / steps;
    return cv::Point2d(std::cos(angle), std::sin(angle));
  }

  static Outline Oval(cv::Point2f centre, float across, float down) {
    Outline outline(kCorners);
    for (int step = 0; step < kCorners; ++step) {
      const cv::Point2f on = OnCircle(step, kCorners);
      outline[step] = centre + cv::Point2f(across * on.x, down * on.y);
    }
    return outline;
  }

  // An oval from the centre outwards.
  Outline Ray(int step, int steps, float length, float width) const {
    const cv::Point2f out = OnCircle(step, steps);
    Outline outline = Oval({length / 2, 0}, length / 2, width);
    for (cv::Point2f& at : outline)
      at = {at.x * out.x - at.y * out.y, squash_ * (at.x * out.y + at.y * out.x)};
    return outline;
  }

  void Paint(const Outline& outline, const Colour& colour, float relief) {
    const cv::Matx22f turn(std::cos(lean_), -std::sin(lean_), std::sin(lean_), std::cos(lean_));
    std::vector<cv::Point> corners;
    for (const cv::Point2f& at : outline) corners.emplace_back(centre_ + radius_ * (turn * at));
    const cv::Rect bounds = cv::boundingRect(corners) + cv::Size(4, 4) - cv::Point(2, 2);
    cv::Mat1b coverage = cv::Mat1b::zeros(bounds.size());
    cv::fillPoly(coverage, corners, 255, cv::LINE_AA, 0, -bounds.tl());
    Blend(coverage, bounds.tl(), colour, relief);
  }

  // With a `relief` of 1 the shape is lit as if it had been blown up.
  void Blend(const cv::Mat1b& coverage, cv::Point corner, const Colour& colour, float relief) {
    cv::Mat1f depth;
    cv::distanceTransform(coverage > 0, depth, cv::DIST_L2, cv::DIST_MASK_PRECISE);
    double deepest = 0;
    cv::minMaxLoc(depth, nullptr, &deepest);
    cv::Mat1f height;
    cv::sqrt(cv::max(depth.mul(2 * deepest - depth), 0), height);
    cv::GaussianBlur(height, height, {}, 0.5 + std::min(deepest / 10, 3.0));
    cv::Mat1f slope_x;
    cv::Mat1f slope_y;
    cv::Sobel(height, slope_x, CV_32F, 1, 0, 3, relief / 8);
    cv::Sobel(height, slope_y, CV_32F, 0, 1, 3, relief / 8);
    const cv::Vec3f halfway = cv::normalize(sun_ + cv::Vec3f(0, 0, 1));
    const float gloss = relief * random_.Uniform(0, 0.5F);
    const cv::Rect area = cv::Rect(corner, coverage.size()) & cv::Rect({}, picture_.size());
    for (int y = area.y; y < area.br().y; ++y) {
      for (int x = area.x; x < area.br().x; ++x) {
        const cv::Point at = cv::Point(x, y) - corner;
        if (coverage(at) == 0) continue;
        const cv::Vec3f normal = cv::normalize(cv::Vec3f(-slope_x(at), -slope_y(at), 1));
        const Colour lit = colour * (0.45F + 0.6F * std::max(0.F, normal.dot(sun_))) +
                           Colour::all(gloss * std::pow(std::max(0.F, normal.dot(halfway)), 30.F));
        const float share = static_cast<float>(coverage(at)) / 255;
        picture_(y, x) = Colour(picture_(y, x)) * (1 - share) + lit * (255 * share);
      }
    }
  }

  Image& picture_;
  Random& random_;
  cv::Point2f centre_;
  float radius_;  // in pixels
  float lean_;
  float squash_;  // as seen at a slant
  cv::Vec3f sun_;
};

// A mark's coverage: a dot, a diamond, a star or a blot, which may have a centre or a glow.
cv::Mat1f Motif(Random& random) {
  constexpr int kRadius = 24;
  std::vector<cv::Point> corners(2 * random.Between(2, 8));
  const float notch = random.Chance(0.5) ? 1 : random.Uniform(0.5F, 1);
  const float ragged = random.Chance(0.5) ? 0 : 0.3F;
  for (size_t index = 0; index < corners.size(); ++index) {
    const double angle = 2 * CV_PI * static_cast<double>(index) / static_cast<int>(corners.size());
    const double reach =
        kRadius * (index % 2 == 0 ? 1 : notch) * (1 - ragged * random.Uniform(0, 1));
    corners[index] = cv::Point2d(2, 2) * kRadius + reach * cv::Point2d(cos(angle), sin(angle));
  }
  cv::Mat1f motif = cv::Mat1f::zeros(4 * kRadius, 4 * kRadius);
  cv::fillPoly(motif, corners, 1);
  if (random.Chance(0.3))
    cv::circle(motif, cv::Point(2, 2) * kRadius, random.Between(4, 14), 0.3, cv::FILLED);
  if (random.Chance(0.3)) cv::GaussianBlur(motif, motif, {}, random.Uniform(3, 10));
  return motif;
}

void Stamp(const cv::Mat1f& coverage, cv::Point corner, const Colour& colour, Image& picture) {
  const cv::Rect area = cv::Rect(corner, coverage.size()) & cv::Rect({}, picture.size());
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const float share = coverage(cv::Point(x, y) - corner);
      picture(y, x) = Colour(picture(y, x)) * (1 - share) + colour * (255 * share);
    }
  }
}

}  // namespace

Image Clutter(int side, Random& random) {
  const auto colour = [&, vividness = random.Uniform(0.15F, 1)] {
    const cv::Vec3f any{random.Uniform(0, 255), random.Uniform(0, 255), random.Uniform(0, 255)};
    return cv::Scalar(any * vividness + cv::Vec3f::all(random.Uniform(0, 255) * (1 - vividness)));
  };
  const auto point = [&](int reach) {
    return cv::Point{random.Between(-reach, reach), random.Between(-reach, reach)};
  };
  Image picture(side, side);
  picture.setTo(colour());
  for (int count = random.Between(20, 400); count > 0; --count) {
    const cv::Point at = point(side / 2) + cv::Point(side / 2, side / 2);
    const int reach = RoundToInt(6 * std::exp(random.Uniform(0, 3.2F)));
    const int kind = random.Between(0, 9);
    if (kind < 4) {
      std::vector<cv::Point> corners(random.Between(3, 9));
      for (cv::Point& corner : corners) corner = at + point(reach);
      if (kind < 3) cv::convexHull(std::vector(corners), corners);
      cv::fillPoly(picture, corners, colour(), cv::LINE_AA);
    } else if (kind < 6) {
      cv::rectangle(picture, at, at + point(reach), colour(), cv::FILLED);
    } else if (kind == 6) {
      cv::circle(picture, at, reach / 2, colour(), random.Chance(0.5) ? cv::FILLED : 1 + reach / 12,
                 cv::LINE_AA);
    } else if (kind < 9) {
      cv::line(picture, at, at + point(3 * reach), colour(), 1 + reach / 6, cv::LINE_AA);
    } else {
      cv::putText(picture, std::to_string(random.Between(0, 9999)), at, random.Between(0, 7),
                  reach / 30.0, colour(), 1 + reach / 20, cv::LINE_AA);
    }
  }
  cv::multiply(picture, SmoothNoise(side, random.Between(3, 24), 90, random), picture, 1.0 / 190);
  cv::multiply(picture,
               SmoothNoise(side, random.Between(80, 400), random.Between(170, 250), random),
               picture, 1.0 / 230);
  cv::GaussianBlur(picture, picture, {}, random.Uniform(0.4F, 2));
  return picture;
}

void AddDecoys(Image& picture, Random& random) {
  TextRenderer renderer;
  for (int count = random.Between(20, 45); count > 0; --count) {
    Painter painter(picture, random);
    switch (random.Between(0, 5)) {
      case 0:
        painter.Wheel();
        break;
      case 1:
        random.Chance(0.6) ? painter.Eye() : painter.GreyBall();
        break;
      case 2:
        painter.Flower();
        break;
      case 3:
        painter.Head();
        break;
      case 4:
        painter.Tube();
        break;
      default:
        painter.Print(renderer);
    }
  }
  const int side = picture.cols;
  cv::multiply(picture, SmoothNoise(side, random.Between(4, 30), 170, random), picture, 1.0 / 215);
  cv::multiply(picture,
               SmoothNoise(side, random.Between(80, 400), random.Between(220, 255), random),
               picture, 1.0 / 245);
  cv::GaussianBlur(picture, picture, {}, random.Uniform(0.4F, 1.6F));
}

void AddSpots(Image& picture, Random& random) {
  const cv::Mat1f motif = Motif(random);
  const float hue = TemptingHue(random);
  const Colour colour = FromHsv(hue, random.Uniform(0.1F, 1), random.Uniform(0.5F, 1));
  const float side = 10 * std::exp(random.Uniform(0, 1.8F));  // of which the mark fills half
  const float squash = random.Uniform(0.7F, 1.3F);
  const float disorder = random.Chance(0.5) ? 0.03F : 0.5F;
  const int pitch = RoundToInt(side * random.Uniform(0.8F, 4));
  const auto varied = [&](float value) { return value * (1 + disorder * random.Uniform(-1, 1)); };
  const auto astray = [&] { return RoundToInt(varied(static_cast<float>(pitch))) - pitch; };
  for (int row = 0; row * pitch < picture.rows; ++row) {
    for (int x = row % 2 * pitch / 2; x < picture.cols; x += pitch) {
      const float width = varied(side);
      cv::Mat1f coverage;
      cv::resize(motif, coverage, cv::Size2f(width, squash * width), 0, 0, cv::INTER_AREA);
      Stamp(coverage, {x + astray(), row * pitch + astray()}, colour, picture);
    }
  }
}

}  // namespace pomona
