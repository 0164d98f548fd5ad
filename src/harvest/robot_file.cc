#include <fmt/ranges.h>

#include <algorithm>
#include <opencv2/core/affine.hpp>
#include <opencv2/core/quaternion.hpp>

#include "core/error.h"
#include "harvest/pose.h"
#include "harvest/yaml_numbers.h"
#include "pomona/pick.h"

namespace pomona {
namespace {

constexpr double kMaxMetres = 20;  // anything longer is in millimetres

// A misspelt limit would otherwise be no limit.
void AllowOnly(const YAML::Node& map, std::string_view name,
               std::initializer_list<std::string_view> keys) {
  if (!map || !map.IsMap()) throw Error("'{}' must be there, with {}", name, fmt::join(keys, ", "));
  std::vector<std::string> seen;
  for (const auto& entry : map) {
    const auto key = entry.first.as<std::string>();
    if (!std::ranges::contains(keys, key))
      throw Error("line {}: unknown name '{}'; {} takes {}", entry.first.Mark().line + 1, key, name,
                  fmt::join(keys, ", "));
    if (std::ranges::contains(seen, key))
      throw Error("line {}: '{}' is given twice", entry.first.Mark().line + 1, key);
    seen.push_back(key);
  }
}

std::vector<double> Lengths(const YAML::Node& map, const char* key, size_t count) {
  std::vector<double> lengths = FindNumbers(map, {key}, count);
  if (std::ranges::any_of(lengths, [](double length) { return std::abs(length) > kMaxMetres; }))
    throw Error("'{}' has a length above {} m; are these millimetres?", key, kMaxMetres);
  return lengths;
}

cv::Affine3d ParsePose(const YAML::Node& yaml) {
  const YAML::Node pose = yaml["robot_from_camera"];
  if (pose && (pose.IsSequence() || (pose.IsMap() && pose["data"]))) {
    return cv::Matx44d(Lengths(yaml, "robot_from_camera", 16).data());
  }
  AllowOnly(pose, "robot_from_camera", {"translation", "quaternion_xyzw"});
  const std::vector<double> translation = Lengths(pose, "translation", 3);
  const std::vector<double> xyzw = FindNumbers(pose, {"quaternion_xyzw"}, 4);
  if (translation.empty() || xyzw.empty())
    throw Error("'robot_from_camera' needs translation and quaternion_xyzw");
  const cv::Quatd rotation(xyzw[3], xyzw[0], xyzw[1], xyzw[2]);
  if (std::abs(rotation.norm() - 1) > kPoseRounding)
    throw Error("the quaternion's length is {:.3f}, not 1", rotation.norm());
  return {rotation.toRotMat3x3(), cv::Vec3d(translation.data())};
}

void ParseWorkspace(const YAML::Node& workspace, Robot& robot) {
  AllowOnly(workspace, "workspace", {"x", "y", "z", "reach"});
  const auto take = [&](const char* key, float& low, float& high) {
    const std::vector<double> range = Lengths(workspace, key, 2);
    if (range.empty()) return;
    if (range[0] > range[1]) throw Error("'{}' must be the least and then the most", key);
    low = static_cast<float>(range[0]);
    high = static_cast<float>(range[1]);
  };
  take("x", robot.low[0], robot.high[0]);
  take("y", robot.low[1], robot.high[1]);
  take("z", robot.low[2], robot.high[2]);
  take("reach", robot.min_reach, robot.max_reach);
}

std::vector<int> ParseClasses(const YAML::Node& pick, std::span<const std::string> class_names) {
  if (!pick && class_names.size() == 1) return {};
  if (!pick || pick.IsNull() || pick.IsMap() || (pick.IsSequence() && pick.size() == 0))
    throw Error("'pick' must name the classes to pick, of {}", fmt::join(class_names, ", "));
  std::vector<int> classes;
  for (const std::string& name :
       pick.IsScalar() ? std::vector{pick.Scalar()} : pick.as<std::vector<std::string>>()) {
    const auto found = std::ranges::find(class_names, name);
    if (found == class_names.end())
      throw Error("the model has no class '{}'; it knows {}", name, fmt::join(class_names, ", "));
    classes.push_back(static_cast<int>(found - class_names.begin()));
  }
  return classes;
}

void TakeShare(const YAML::Node& yaml, const char* key, float& share) {
  for (const double value : FindNumbers(yaml, {key}, 1)) {
    if (value < 0 || value > 1) throw Error("'{}' is {}, but must be from 0 to 1", key, value);
    share = static_cast<float>(value);
  }
}

}  // namespace

Robot ReadRobot(const fs::path& file, std::span<const std::string> class_names) {
  const YAML::Node yaml = ReadYamlMap(file);
  return NamingFile(file, [&] {
    AllowOnly(yaml, "the file",
              {"robot_from_camera", "workspace", "pick", "min_visible", "min_quality"});
    Robot robot{.robot_from_camera = std::to_array(ParsePose(yaml).cast<float>().matrix.val),
                .classes = ParseClasses(yaml["pick"], class_names)};
    CheckPose(robot.robot_from_camera);
    ParseWorkspace(yaml["workspace"], robot);
    TakeShare(yaml, "min_visible", robot.min_visible);
    TakeShare(yaml, "min_quality", robot.min_quality);
    return robot;
  });
}

}  // namespace pomona
