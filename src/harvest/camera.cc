#include "harvest/camera.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "harvest/yaml_numbers.h"

namespace pomona {
namespace {

void TakePinhole(const std::vector<double>& matrix, Camera& camera) {
  const size_t columns = matrix.size() / 3;
  camera.fx = matrix[0];
  camera.cx = matrix[2];
  camera.fy = matrix[columns + 1];
  camera.cy = matrix[columns + 2];
  if (matrix[2 * columns + 2] != 1 || matrix[2 * columns] != 0)
    throw Error("its matrix does not end in the row 0 0 1; is it transposed, or not calibrated?");
}

// Calibration scripts spell it in many ways.
std::vector<double> FindDistortion(const YAML::Node& yaml) {
  for (const auto& entry : yaml) {
    const std::string& key = entry.first.Scalar();
    if (LowerCase(key).starts_with("dist") && !entry.second.IsScalar())
      return FindNumbers(yaml, {key.c_str()});
  }
  return FindNumbers(yaml, {"D", "d", "D1"});
}

bool IsZero(double value) { return value == 0; }

void TakeDistortion(const YAML::Node& yaml, Camera& camera) {
  const auto model = yaml["distortion_model"].as<std::string>("plumb_bob");
  const std::vector<double> values = FindDistortion(yaml);
  if (values.size() == 4 && !yaml["distortion_model"] && !yaml["fisheye_model"] &&
      !std::ranges::all_of(values, IsZero))
    throw Error("four distortion coefficients may be a fisheye's; if not, add a fifth of 0");
  const bool is_fisheye = model == "equidistant" || yaml["fisheye_model"].as<int>(0) != 0;
  if (is_fisheye || (model != "plumb_bob" && model != "rational_polynomial" && !model.empty())) {
    throw Error("its lens model is not supported; rectify the pictures, and add --rectified");
  }
  for (size_t index = 0; index < values.size(); ++index) {
    if (index < camera.distortion.size()) {
      camera.distortion[index] = values[index];
    } else if (values[index] != 0) {
      throw Error("prism and tilt distortion are not supported; rectify the pictures");
    }
  }
}

Camera Parse(const YAML::Node& yaml, bool rectified) {
  Camera camera;
  const std::vector<double> width = FindNumbers(yaml, {"image_width", "width"}, 1);
  const std::vector<double> height = FindNumbers(yaml, {"image_height", "height"}, 1);
  if (!width.empty() && !height.empty()) camera.size = {cvRound(width[0]), cvRound(height[0])};
  const std::vector<double> projection =
      FindNumbers(yaml, {"projection_matrix", "P", "p", "P2"}, 12);
  if (rectified && !projection.empty()) {
    TakePinhole(projection, camera);
    camera.baseline = std::abs(projection[3] / projection[0]);
    const std::vector<double> left = FindNumbers(yaml, {"P1"}, 12);
    if (!left.empty() && left[2] != projection[2])
      throw Error("P1 and P2 differ in cx; rectify with CALIB_ZERO_DISPARITY");
    return camera;
  }
  const std::vector<double> matrix =
      FindNumbers(yaml, {"camera_matrix", "cameraMatrix", "K", "k", "mtx", "M1", "K1"}, 9);
  if (matrix.empty()) throw Error("it has no camera_matrix or K");
  TakePinhole(matrix, camera);
  if (rectified && !std::ranges::all_of(FindDistortion(yaml), IsZero))
    throw Error(
        "it has distortion and no projection matrix, so it does not describe rectified pictures");
  TakeDistortion(yaml, camera);
  return camera;
}

}  // namespace

cv::Vec3d Camera::Ray(double x, double y) const {
  const cv::Vec2d seen((x - 0.5 - cx) / fx, (y - 0.5 - cy) / fy);
  if (distortion == decltype(distortion){}) return {seen[0], seen[1], 1};
  const auto [k1, k2, p1, p2, k3, k4, k5, k6] = distortion;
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

void Camera::CheckFor(cv::Size picture) const {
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

Camera ReadCamera(const fs::path& file, bool rectified) {
  const YAML::Node yaml = ReadYamlMap(file);
  return NamingFile(file, [&] { return Parse(yaml, rectified); });
}

}  // namespace pomona
