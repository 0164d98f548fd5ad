#include "harvest/camera.h"

#include <cmath>

#include "core/error.h"

namespace pomona {

cv::Vec3d RayAt(const Camera& camera, double x, double y) {
  const cv::Vec2d seen((x - 0.5 - camera.cx) / camera.fx, (y - 0.5 - camera.cy) / camera.fy);
  if (camera.distortion == Camera{}.distortion) return {seen[0], seen[1], 1};
  const auto [k1, k2, p1, p2, k3, k4, k5, k6] = camera.distortion;
  double u = seen[0];
  double v = seen[1];
  for (int step = 0; step < 20; ++step) {
    const double r2 = u * u + v * v;
    const double radial =
        (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    const double next_u = (seen[0] - 2 * p1 * u * v - p2 * (r2 + 2 * u * u)) / radial;
    v = (seen[1] - p1 * (r2 + 2 * v * v) - 2 * p2 * u * v) / radial;
    u = next_u;
  }
  return {u, v, 1};
}

void CheckCamera(const Camera& camera, cv::Size picture) {
  const auto& [width, height, fx, fy, cx, cy, distortion, baseline] = camera;
  const cv::Size size(width, height);
  if (!(fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy)))
    throw Error("the camera's focal lengths must be positive");
  if (!size.empty() && size != picture) {
    throw Error("the camera was calibrated at {}x{}, but the picture is {}x{}", size.width,
                size.height, picture.width, picture.height);
  }
  // Without a size in the file, the principal point is the only sign of one.
  if (size.empty() &&
      (std::abs(cx / picture.width - 0.5) > 0.1 || std::abs(cy / picture.height - 0.5) > 0.1)) {
    throw Error(
        "the principal point ({:.0f}, {:.0f}) is far from the centre of a {}x{} picture; "
        "if that is right, add image_width and image_height to the calibration",
        cx, cy, picture.width, picture.height);
  }
}

}  // namespace pomona
