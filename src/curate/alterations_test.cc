#include "curate/alterations.h"

#include <opencv2/imgproc.hpp>

#include "testing/testing.h"

namespace pomona {
namespace {

// A red oval on black.
LabelledImage OneFruit() {
  LabelledImage picture{Image(200, 300, cv::Vec3b::all(0)), {{{170, 60, 231, 101}, 1}}};
  cv::ellipse(picture.image, {200, 80}, {30, 20}, 0, 0, 360, {220, 0, 0}, cv::FILLED);
  return picture;
}

Box BoxOfRed(const Image& image) {
  std::vector<cv::Mat1b> planes;
  cv::split(image, planes);
  cv::Mat1b red;
  cv::medianBlur(planes[0] - planes[1] > 60, red, 3);
  const cv::Rect2f area = cv::boundingRect(red);
  return {area.x, area.y, area.br().x, area.br().y};
}

TEST(Alterations, EachKeepsTheBoxOnItsFruitAndLeavesTheOriginalAlone) {
  const LabelledImage original = OneFruit();
  for (const Alteration& alteration : Alterations()) {
    for (int seed = 0; seed < 4; ++seed) {
      Random random{seed};
      const LabelledImage copy = alteration.apply(original, random);
      ASSERT_EQ(copy.labels.size(), 1);
      EXPECT_EQ(copy.labels[0].class_id, 1);
      EXPECT_GT(Iou(copy.labels[0].box, BoxOfRed(copy.image)), 0.88) << alteration.name;
      EXPECT_TRUE(copy.image.size() != original.image.size() ||
                  cv::norm(copy.image, original.image) > 0)
          << alteration.name;
    }
  }
  EXPECT_EQ(cv::norm(original.image, OneFruit().image), 0);
}

TEST(Alterations, AFreeRotationKeepsBoxesTightAndDropsFruitThatLeave) {
  LabelledImage picture = OneFruit();
  picture.labels.push_back({{0, 0, 10, 10}, 0});
  const LabelledImage rotated = Rotated(picture, 45);
  ASSERT_EQ(rotated.labels.size(), 1);
  EXPECT_GT(Iou(rotated.labels[0].box, BoxOfRed(rotated.image)), 0.95);
}

TEST(Alterations, SaltAndPepperCoversThreeTenths) {
  Random random{0};
  const Image noisy = std::ranges::find(Alterations(), "salt-pepper", &Alteration::name)
                          ->apply({Image(300, 300, cv::Vec3b::all(100)), {}}, random)
                          .image;
  for (const int level : {0, 255})
    EXPECT_NEAR(cv::countNonZero(noisy.reshape(1) == level) / 270000.0, 0.15, 0.005);
}

}  // namespace
}  // namespace pomona
