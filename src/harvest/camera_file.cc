#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "harvest/yaml_numbers.h"
#include "pomona/locate.h"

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
  if (!width.empty() && !height.empty()) {
    camera.width = RoundToInt(width[0]);
    camera.height = RoundToInt(height[0]);
  }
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

Camera ReadCamera(const fs::path& file, bool rectified) {
  const YAML::Node yaml = ReadYamlMap(file);
  return NamingFile(file, [&] { return Parse(yaml, rectified); });
}

}  // namespace pomona
