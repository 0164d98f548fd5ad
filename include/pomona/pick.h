#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "pomona/locate.h"

#pragma GCC visibility push(default)
namespace pomona {

// Lengths are in metres, in the robot's frame.
struct Robot {
  static constexpr float kAny = std::numeric_limits<float>::infinity();

  // A 4x4 matrix, row by row. For a camera on the arm, as of this frame.
  std::array<float, 16> robot_from_camera{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  // The workspace is the part of this box that lies between two distances from the origin.
  Point3 low{-kAny, -kAny, -kAny};
  Point3 high{kAny, kAny, kAny};
  float min_reach = 0;
  float max_reach = kAny;
  std::vector<int> classes{};  // to pick; none means all
  float min_visible = 0.5F;
  float min_quality = 0.4F;
};

// docs/robot.md describes the file.
Robot ReadRobot(const std::filesystem::path& file, std::span<const std::string> class_names);

enum class Reason : uint8_t { kUnripe, kNoDepth, kOutOfReach, kHidden };
std::string_view NameOf(Reason reason);

struct PickList {
  struct Pick {
    int fruit = 0;  // its index
    Point3 position{};
  };
  struct Left {
    int fruit = 0;
    Reason reason{};
  };
  std::vector<Pick> picks;  // first to last
  std::vector<Left> left;
};

// Clear fruit near the camera come first, so that none is reached for past another.
PickList OrderPicks(std::span<const Fruit> fruits, std::span<const Location> locations,
                    const Robot& robot);

}  // namespace pomona
#pragma GCC visibility pop
