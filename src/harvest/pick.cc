#include "pomona/pick.h"

#include <algorithm>
#include <array>
#include <opencv2/core/affine.hpp>

#include "core/error.h"
#include "harvest/camera.h"
#include "harvest/pose.h"

namespace pomona {
namespace {

// A fruit that is half hidden ranks with a clear one that is half of this farther, in metres.
constexpr float kHiddenCost = 0.6F;

cv::Vec3f InRobot(const Robot& robot, const Ball& ball) {
  return cv::Affine3f(robot.robot_from_camera.data()) * ToVec(ball.centre);
}

bool Reaches(const Robot& robot, const cv::Vec3f& position) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!(position[axis] >= robot.low[axis] && position[axis] <= robot.high[axis])) return false;
  }
  return cv::norm(position) >= robot.min_reach && cv::norm(position) <= robot.max_reach;
}

std::optional<Reason> WhyNot(const Fruit& fruit, const Location& location, const Robot& robot) {
  if (!robot.classes.empty() && !std::ranges::contains(robot.classes, fruit.class_id))
    return Reason::kUnripe;
  if (!location.ball) return location.is_hidden ? Reason::kHidden : Reason::kNoDepth;
  if (!Reaches(robot, InRobot(robot, *location.ball))) return Reason::kOutOfReach;
  if (location.ball->visible < robot.min_visible) return Reason::kHidden;
  if (location.ball->quality < robot.min_quality) return Reason::kNoDepth;
  return {};
}

}  // namespace

std::string_view NameOf(Reason reason) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"unripe", "no depth", "out of reach", "hidden"});
  return kNames.at(static_cast<size_t>(reason));
}

PickList OrderPicks(std::span<const Fruit> fruits, std::span<const Location> locations,
                    const Robot& robot) {
  if (fruits.size() != locations.size())
    throw Error("{} fruit, but {} locations", fruits.size(), locations.size());
  CheckPose(robot.robot_from_camera);
  PickList list;
  std::vector<double> costs(fruits.size());
  for (int index = 0; index < std::ssize(fruits); ++index) {
    const std::optional<Ball>& ball = locations[index].ball;
    if (const std::optional<Reason> reason = WhyNot(fruits[index], locations[index], robot)) {
      list.left.push_back({index, *reason});
    } else if (ball) {
      list.picks.push_back({index, ToPoint(InRobot(robot, *ball))});
      costs[index] = cv::norm(ToVec(ball->centre)) + kHiddenCost * (1 - ball->visible);
    }
  }
  std::ranges::stable_sort(list.picks, {},
                           [&](const PickList::Pick& pick) { return costs[pick.fruit]; });
  return list;
}

}  // namespace pomona
