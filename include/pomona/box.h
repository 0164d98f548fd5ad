#pragma once

#include <algorithm>
#include <compare>

#pragma GCC visibility push(default)
namespace pomona {

// An axis-aligned box. Coordinates are continuous: pixel i covers [i, i + 1).
struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  static Box FromCentre(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  float Width() const { return x2 - x1; }
  float Height() const { return y2 - y1; }
  float Area() const { return Width() * Height(); }
  float CentreX() const { return (x1 + x2) / 2; }
  float CentreY() const { return (y1 + y2) / 2; }

  // The smallest box that also holds this point.
  Box Including(float x, float y) const {
    return {std::min(x1, x), std::min(y1, y), std::max(x2, x), std::max(y2, y)};
  }
  Box Scaled(float x, float y) const { return {x1 * x, y1 * y, x2 * x, y2 * y}; }
  Box Shifted(float x, float y) const { return {x1 + x, y1 + y, x2 + x, y2 + y}; }
  Box ClippedTo(const Box& limit) const {
    return {std::clamp(x1, limit.x1, limit.x2), std::clamp(y1, limit.y1, limit.y2),
            std::clamp(x2, limit.x1, limit.x2), std::clamp(y2, limit.y1, limit.y2)};
  }

  auto operator<=>(const Box&) const = default;
};

inline float Iou(const Box& a, const Box& b) {
  const float width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const float height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  if (width <= 0 || height <= 0) return 0;
  const float shared = width * height;
  return shared / (a.Area() + b.Area() - shared);
}

// A fruit that someone labelled.
struct Label {
  Box box;
  int class_id = 0;

  auto operator<=>(const Label&) const = default;
};

// A fruit that a model found.
struct Fruit {
  Box box;
  float score = 0;
  int class_id = 0;

  bool operator==(const Fruit&) const = default;
};

}  // namespace pomona
#pragma GCC visibility pop
