#include "image/letterbox.h"

#include <opencv2/imgproc.hpp>

#include "image/annotate.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Letterbox, PadsToTheStrideAndMapsBoxesBothWays) {
  Image photo(700, 1280, cv::Vec3b::all(0));
  photo(cv::Rect(400, 200, 100, 60)).setTo(cv::Scalar::all(255));
  const Letterbox letterbox = MakeLetterbox(photo, 640, 32);
  ASSERT_EQ(letterbox.input.size(), cv::Size(640, 352));
  EXPECT_EQ(letterbox.input(0, 0), cv::Vec3b::all(kPaddingGrey));

  cv::Mat1b red;
  cv::extractChannel(letterbox.input, red, 0);
  const cv::Rect2f seen = cv::boundingRect(red > 200);
  const Box in_input{seen.x, seen.y, seen.br().x, seen.br().y};
  EXPECT_EQ(letterbox.PhotoFromInput(in_input), (Box{400, 200, 500, 260}));
  EXPECT_EQ(letterbox.InputFromPhoto({400, 200, 500, 260}), in_input);
  EXPECT_EQ(letterbox.PhotoFromInput({-9, -9, 999, 999}), (Box{0, 0, 1280, 700}));
}

TEST(Letterbox, TakesASliverOfAPhoto) {
  EXPECT_EQ(MakeLetterbox(Image(1, 5000, cv::Vec3b::all(0)), 640, 32).input.size(),
            cv::Size(640, 32));
}

TEST(Annotate, DrawsChineseLettersAndNotPlaceholders) {
  TextRenderer text;
  const cv::Mat1b first = text.Render("成", 20);
  const cv::Mat1b second = text.Render("熟", 20);
  ASSERT_EQ(first.size(), second.size());
  EXPECT_GT(cv::countNonZero(first != second), 50);
}

TEST(Annotate, KeepsCaptionsInsideEvenATinyPhoto) {
  TextRenderer text;
  Image photo(8, 8, cv::Vec3b::all(0));
  const std::vector<std::string> names{"unripe", "a long name"};
  Annotate(photo, std::vector<Fruit>{{{6, 6, 8, 8}, 0.5F, 1}}, names, text);
  EXPECT_NE(photo(0, 0), cv::Vec3b::all(0));
}

}  // namespace
}  // namespace pomona
