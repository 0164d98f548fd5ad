#include "harvest/locate.h"

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "harvest/stereo.h"
#include "pomona/pick.h"
#include "testing/depth_scenes.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

class RenderedRow : public testing::Test {
 protected:
  RenderedRow() {
    std::erase_if(picture_.fruits, [](const SeenFruit& fruit) { return fruit.visible < 0.5F; });
    for (const SeenFruit& fruit : picture_.fruits)
      fruits_.push_back({fruit.label.box, 1, fruit.label.class_id});
  }

  std::vector<Location> LocateIn(const cv::Mat& depth) const {
    return Locate(fruits_, view_.size, camera_, {depth});
  }

  double ErrorAt(double quantile, const std::vector<Location>& found) const {
    std::vector<double> errors;
    for (size_t index = 0; index < found.size(); ++index)
      errors.push_back(found[index].ball ? cv::norm(ToVec(found[index].ball->centre) -
                                                    picture_.fruits[index].centre)
                                         : 1);
    return Quantile(errors, quantile);
  }

  OrchardRow row_{{.length = 3, .far = 1.3F, .seed = 5}};
  RowView view_{.position = {1.5F, 0, 0}, .size = {1280, 720}, .focal = 920};
  Camera camera_ = CameraOf(view_);
  RowPicture picture_ = row_.Render(view_);
  std::vector<Fruit> fruits_;
};

TEST_F(RenderedRow, FindsCentresThroughNoiseHolesAndLeaves) {
  Random random{1};
  ASSERT_GT(fruits_.size(), 10);
  EXPECT_LT(ErrorAt(0.8, LocateIn(AsSensed(picture_.depth, random))), 0.005);
}

TEST_F(RenderedRow, TakesTheFruitsOwnDepthUnderAHoleOrALeafAtItsCentre) {
  for (const float in_front : {0.F, 0.85F}) {
    cv::Mat1f depth = picture_.depth.clone();
    for (const SeenFruit& fruit : picture_.fruits) {
      const Box& box = fruit.label.box;
      cv::circle(depth, cv::Point2f(box.CentreX(), box.CentreY()), RoundToInt(box.Width() / 5),
                 in_front * fruit.centre[2], cv::FILLED);
    }
    EXPECT_LT(ErrorAt(0.7, LocateIn(depth)), 0.005) << in_front;
  }
}

TEST_F(RenderedRow, SaysUnknownWithNoDepthOrNoFruitInIt) {
  for (const float value : {0.F, std::nanf(""), INFINITY, 0.5F}) {
    for (const Location& location : LocateIn(cv::Mat1f(view_.size, value))) {
      EXPECT_FALSE(location.ball) << value;
      EXPECT_FALSE(location.why_unknown.empty());
    }
  }
  EXPECT_FALSE(LocateIn({})[0].ball);
  EXPECT_EQ(ErrorAt(0, LocateIn(picture_.depth * 1000)), 1) << "floats in millimetres";
}

TEST_F(RenderedRow, GivesTheSamePlaceFromMillimetresAndAtHalfTheSize) {
  cv::Mat millimetres;
  picture_.depth.convertTo(millimetres, CV_16U, 1000);
  const RowPicture half = row_.Render({view_.position, 0, view_.size / 2, view_.focal / 2});
  EXPECT_LT(ErrorAt(0.7, LocateIn(millimetres)), 0.002);
  EXPECT_LT(ErrorAt(0.7, LocateIn(half.depth)), 0.003);
  EXPECT_THAT(ErrorOf([&] { LocateIn(cv::Mat1f(480, 640, 1.F)); }), HasSubstr("align"));
  EXPECT_THAT(ErrorOf([&] { Locate(fruits_, {640, 360}, camera_, {half.depth}); }),
              HasSubstr("calibrated at 1280x720"));
  camera_.width = camera_.height = 0;
  EXPECT_THAT(ErrorOf([&] { Locate(fruits_, {640, 360}, camera_, {half.depth}); }),
              HasSubstr("principal point"));
}

TEST_F(RenderedRow, FindsCentresFromAStereoPair) {
  camera_.baseline = 0.06;
  const Image right = row_.Render({{1.56F, 0, 0}, 0, view_.size, view_.focal}).image * 0.85;
  EXPECT_LT(ErrorAt(0.5, LocateIn(DepthFromStereo(picture_.image, right, fruits_, camera_).values)),
            0.008);
}

TEST(OrderPicks, PrefersClearNearFruitAndSaysWhyOthersAreLeft) {
  const auto at = [](float z, float visible) {
    return Location{Ball{{0, 0, z}, 0.07F, visible, 1}};
  };
  const std::vector<Location> locations{at(0.9F, 1), at(0.5F, 0.6F), at(0.6F, 1), at(0.5F, 1),
                                        at(1.5F, 1), at(0.5F, 0.2F), {}};
  std::vector<Fruit> fruits(locations.size(), {.class_id = 1});
  fruits[3].class_id = 0;
  const Robot robot{.robot_from_camera = {0, 0, 1, 0.1F, -1, 0, 0, 0, 0, -1, 0, 0.3F, 0, 0, 0, 1},
                    .max_reach = 1.2F,
                    .classes = {1}};
  const PickList list = OrderPicks(fruits, locations, robot);
  std::vector<int> order;
  for (const PickList::Pick& pick : list.picks) order.push_back(pick.fruit);
  std::vector<std::string_view> reasons;
  for (const PickList::Left& left : list.left) reasons.push_back(NameOf(left.reason));
  EXPECT_THAT(order, testing::ElementsAre(2, 1, 0));
  EXPECT_THAT(reasons, testing::ElementsAre("unripe", "out of reach", "hidden", "no depth"));
  EXPECT_LT(cv::norm(ToVec(list.picks[0].position) - cv::Vec3f(0.7F, 0, 0.3F)), 1e-6);
}

}  // namespace
}  // namespace pomona
