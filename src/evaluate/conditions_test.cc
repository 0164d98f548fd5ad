#include "evaluate/conditions.h"

#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Conditions, LightIsToldFromTheFruitAndTheirBackground) {
  const auto estimate = [](int background, int left, int right) {
    Image photo(100, 100, cv::Vec3b::all(background));
    photo(cv::Rect(40, 40, 10, 20)) = cv::Vec3b::all(left);
    photo(cv::Rect(50, 40, 10, 20)) = cv::Vec3b::all(right);
    return EstimateLight(photo, std::vector<Label>{{{0.4F, 0.4F, 0.6F, 0.6F}}});
  };
  EXPECT_EQ(estimate(110, 140, 140), "natural");
  EXPECT_EQ(estimate(240, 50, 50), "backlight");
  EXPECT_EQ(estimate(110, 80, 190), "sidelight");
  EXPECT_EQ(estimate(200, 252, 252), "exposure");
  EXPECT_EQ(estimate(12, 150, 150), "night");
}

TEST(Conditions, FruitThatOnlyTouchDoNotOverlap) {
  const Box box{0, 0, 10, 10};
  EXPECT_EQ(EstimateOverlap(std::vector<Label>{{box}, {box.Shifted(7.1F, 7.1F)}}), "single");
  EXPECT_EQ(EstimateOverlap(std::vector<Label>{{box}, {box.Shifted(7, 0)}}), "overlapping");
  EXPECT_EQ(EstimateOverlap({}), "no fruit");
}

}  // namespace
}  // namespace pomona
