#include "dataset/orchard_row.h"

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "core/random.h"

namespace pomona {
namespace {

constexpr int kMottleSide = 256;
constexpr float kSlope = 0.42F;  // of the view's upper edge, which the things fill

// Smooth noise around 1, which repeats.
float Mottle(const cv::Mat1f& table, float x, float y) {
  const int column = cvFloor(x);
  const int row = cvFloor(y);
  const auto line = [&](int at) {
    const float* values = table[at & (kMottleSide - 1)];
    const float left = values[column & (kMottleSide - 1)];
    return left +
           (values[(column + 1) & (kMottleSide - 1)] - left) * (x - static_cast<float>(column));
  };
  return line(row) + (line(row + 1) - line(row)) * (y - static_cast<float>(row));
}

}  // namespace

// Casts rays at one thing at a time, and keeps the nearest hit in each pixel.
class OrchardRow::Canvas {
 public:
  Canvas(const RowView& view, const cv::Mat1f& mottle)
      : view_(view),
        mottle_(mottle),
        row_from_camera_(std::cos(view.yaw), 0, std::sin(view.yaw), 0, 1, 0, -std::sin(view.yaw), 0,
                         std::cos(view.yaw)),
        picture_{Image(view.size), cv::Mat1f(view.size), {}},
        owners_(view.size, -1) {}

  void PaintWall(float z) {
    ForEachRay({{}, view_.size}, [&](cv::Point at, const cv::Vec3f& ray) {
      const float depth = (z - view_.position[2]) / ray[2];
      const cv::Vec3f hit = view_.position + depth * ray;
      picture_.depth(at) = depth;
      picture_.image(at) = cv::Vec3f(45, 75, 35) * (Mottle(mottle_, 14 * hit[0], 14 * hit[1]) *
                                                    Mottle(mottle_, 70 * hit[1], 70 * hit[0]));
    });
  }

  void PaintLeaf(const Thing& leaf) {
    const cv::Vec3f normal = leaf.along.cross(leaf.across);
    const cv::Vec3f centre = leaf.centre - view_.position;
    ForEachRay(Bounds(leaf) & cv::Rect({}, view_.size), [&](cv::Point at, const cv::Vec3f& ray) {
      const float depth = centre.dot(normal) / ray.dot(normal);
      const cv::Vec3f offset = (depth * ray - centre) / leaf.radius;
      const float u = offset.dot(leaf.along);
      const float v = offset.dot(leaf.across);
      if (!(std::abs(v) < 0.45F * (1 - u * u)) || depth >= picture_.depth(at)) return;
      const float rib = std::abs(v) < 0.03F ? 1.4F : (v > 0 ? 1.1F : 0.8F);
      Put(at, depth, leaf.colour * (rib * Skin(leaf, offset)), -1);
    });
  }

  void PaintFruit(const Thing& fruit, int id) {
    const cv::Vec3f centre = fruit.centre - view_.position;
    const cv::Vec3f sun = cv::normalize(cv::Vec3f(-0.4F, -0.6F, -0.7F));
    const cv::Rect inside({}, view_.size);
    if ((Bounds(fruit) & inside).empty()) return;
    int area = 0;
    ForEachRay(Bounds(fruit), [&](cv::Point at, const cv::Vec3f& ray) {
      const float middle = centre.dot(ray) / ray.dot(ray);
      const cv::Vec3f miss = middle * ray - centre;
      const float chord = (fruit.radius * fruit.radius - miss.dot(miss)) / ray.dot(ray);
      if (chord <= 0) return;
      ++area;
      const float depth = middle - std::sqrt(chord);
      if (!inside.contains(at) || depth >= picture_.depth(at)) return;
      const cv::Vec3f normal = (depth * ray - centre) / fruit.radius;
      Put(at, depth,
          fruit.colour * ((0.45F + 0.55F * std::max(0.F, normal.dot(sun))) * Skin(fruit, normal)),
          id);
    });
    painted_.push_back({id, &fruit, area});
  }

  RowPicture Finish() {
    for (const auto& [id, fruit, area] : painted_) {
      const cv::Rect bounds = Bounds(*fruit) & cv::Rect({}, view_.size);
      const cv::Mat1b shows = owners_(bounds) == id;
      const cv::Rect2f seen = cv::boundingRect(shows) + bounds.tl();
      if (seen.empty()) continue;
      picture_.fruits.push_back({id,
                                 {{seen.x, seen.y, seen.br().x, seen.br().y}, fruit->class_id},
                                 InCamera(*fruit),
                                 2 * fruit->radius,
                                 static_cast<float>(Share(cv::countNonZero(shows), area))});
    }
    return picture_;
  }

 private:
  struct Painted {
    int id;
    const Thing* fruit;
    int area;  // if nothing hid it
  };

  cv::Vec3f InCamera(const Thing& thing) const {
    return row_from_camera_.t() * (thing.centre - view_.position);
  }

  // Of the cube around it.
  cv::Rect Bounds(const Thing& thing) const {
    const cv::Vec3f centre = InCamera(thing);
    if (centre[2] < 2 * thing.radius) return {};
    const auto edge = [&](int axis, float side) {
      const float offset = centre[axis] + side * thing.radius;
      const float z = centre[2] + (offset * side > 0 ? -thing.radius : thing.radius);
      return RoundToInt(view_.focal * offset / z + side) +
             (axis == 0 ? view_.size.width : view_.size.height) / 2;
    };
    return {cv::Point(edge(0, -1), edge(1, -1)), cv::Point(edge(0, 1), edge(1, 1))};
  }

  // Each ray is in the row's frame, and goes 1 along the camera's z.
  template <typename Visitor>
  void ForEachRay(cv::Rect area, const Visitor& visit) const {
    const cv::Point2f middle = cv::Point2f(view_.size - cv::Size(1, 1)) / 2;
    for (int y = area.y; y < area.br().y; ++y) {
      for (int x = area.x; x < area.br().x; ++x) {
        const cv::Point2f place = (cv::Point2f(cv::Point(x, y)) - middle) / view_.focal;
        visit({x, y}, row_from_camera_ * cv::Vec3f(place.x, place.y, 1));
      }
    }
  }

  float Skin(const Thing& thing, const cv::Vec3f& offset) const {
    return 0.7F + 0.3F * Mottle(mottle_, 7 * offset[0] + 997 * thing.centre[1],
                                7 * offset[1] + 997 * thing.centre[2]);
  }

  void Put(cv::Point at, float depth, const cv::Vec3f& colour, int owner) {
    picture_.depth(at) = depth;
    picture_.image(at) = colour;
    owners_(at) = owner;
  }

  const RowView& view_;
  const cv::Mat1f& mottle_;
  cv::Matx33f row_from_camera_;
  RowPicture picture_;
  cv::Mat1i owners_;
  std::vector<Painted> painted_;
};

OrchardRow::OrchardRow(const RowOptions& options)
    : mottle_(kMottleSide, kMottleSide), wall_(options.far + 0.5F) {
  Random random{options.seed};
  for (float& value : mottle_) value = random.Uniform(0.5F, 1.5F);
  const auto anywhere = [&](float near, float far) {
    const float z = std::sqrt(random.Uniform(near * near, far * far));  // evenly in what is seen
    return cv::Vec3f{random.Uniform(0, options.length), z * random.Uniform(-kSlope, kSlope), z};
  };
  const auto add_leaf = [&](const cv::Vec3f& centre) {
    const float angle = random.Uniform(0, 2 * std::numbers::pi_v<float>);
    const cv::Vec3f along =
        cv::normalize(cv::Vec3f{std::cos(angle), std::sin(angle), random.Uniform(-0.5F, 0.5F)});
    const cv::Vec3f facing{random.Uniform(-0.5F, 0.5F), random.Uniform(-0.5F, 0.5F), 1};
    const float length = random.Uniform(0.04F, 0.07F);
    const cv::Vec3f green(random.Uniform(30, 75), 115, 35);
    things_.push_back({centre, length, green * random.Uniform(0.6F, 1.2F), -1, along,
                       cv::normalize(facing.cross(along))});
  };
  const int fruit_count = RoundToInt(options.length * options.fruit_a_metre);
  for (int count = 0; count < fruit_count; ++count) {
    Thing fruit{anywhere(options.near, options.far), random.Uniform(0.028F, 0.042F)};
    const auto collides = [&](const Thing& other) {
      return other.class_id >= 0 &&
             cv::norm(other.centre - fruit.centre) < other.radius + fruit.radius;
    };
    if (std::ranges::any_of(things_, collides)) continue;
    fruit.class_id = random.Between(0, 1);
    fruit.colour = fruit.class_id == 1 ? cv::Vec3f(240, random.Uniform(40, 110), 20)
                                       : cv::Vec3f(random.Uniform(115, 165), 190, 50);
    things_.push_back(fruit);
    const cv::Vec3f aside{random.Uniform(-1.3F, 1.3F), random.Uniform(-1.3F, 1.3F), -1};
    add_leaf(fruit.centre + aside * fruit.radius - cv::Vec3f(0, 0, random.Uniform(0.01F, 0.1F)));
  }
  for (int count = RoundToInt(options.leaves_a_fruit * static_cast<float>(fruit_count)); count > 0;
       --count)
    add_leaf(anywhere(options.near + 0.1F, wall_ - 0.1F));
}

RowPicture OrchardRow::Render(const RowView& view) const {
  Canvas canvas(view, mottle_);
  canvas.PaintWall(wall_);
  for (int id = 0; id < std::ssize(things_); ++id)
    things_[id].class_id < 0 ? canvas.PaintLeaf(things_[id]) : canvas.PaintFruit(things_[id], id);
  return canvas.Finish();
}

}  // namespace pomona
