#pragma once

#include "core/random.h"
#include "dataset/orchard_row.h"
#include "harvest/camera.h"

namespace pomona {

// For tests and benchmarks of src/harvest: what real sensors would make of a rendered row.

inline Camera CameraOf(const RowView& view) {
  return {view.size.width,
          view.size.height,
          view.focal,
          view.focal,
          (view.size.width - 1) / 2.0,
          (view.size.height - 1) / 2.0};
}

// Noise of 0.5% of the distance, and holes over a tenth of the picture, half of them in patches.
inline cv::Mat1f AsSensed(const cv::Mat1f& depth, Random& random) {
  constexpr int kPatch = 7;
  cv::Mat1f sensed = depth.clone();
  for (float& value : sensed)
    value = random.Chance(0.053) ? 0 : value * (1 + random.Normal(0.005F));
  for (size_t count = sensed.total() / 19 / kPatch / kPatch; count > 0; --count) {
    const cv::Point corner{random.Between(0, sensed.cols - kPatch),
                           random.Between(0, sensed.rows - kPatch)};
    sensed(cv::Rect(corner, cv::Size(kPatch, kPatch))) = 0;
  }
  return sensed;
}

// Each side is off by `jitter` pixels, as a deviation.
inline Fruit AsDetected(const Label& label, float jitter, Random& random) {
  const auto off = [&](float side) { return side + random.Normal(jitter); };
  Box box{off(label.box.x1), off(label.box.y1), off(label.box.x2), off(label.box.y2)};
  box.x2 = std::max(box.x2, box.x1 + 1);
  box.y2 = std::max(box.y2, box.y1 + 1);
  return {box, 0.9F, label.class_id};
}

}  // namespace pomona
