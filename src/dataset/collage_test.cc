#include "dataset/collage.h"

#include <opencv2/imgproc.hpp>

#include "image/image_file.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Collage, LabelsAreWhereTheFruitAreAndNowhereElse) {
  const TempFolder folder;
  Image photo(96, 128, cv::Vec3b::all(0));
  photo(cv::Rect(16, 48, 24, 16)).setTo(cv::Vec3b::all(255));
  WriteJpeg(folder / "block.jpg", photo);
  ThreadPool pool(1);
  const PhotoStore photos({{folder / "block.jpg", {{{0.125F, 0.5F, 0.3125F, 2 / 3.F}, 0}}}}, 128,
                          kMebibyte, pool);
  double labelled = 0;
  double missed = 0;
  double widest = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Random random{seed};
    const Image picture(160, 160);
    const std::vector<Label> labels =
        DrawCollage(photos, 0, {.mosaic = 0.8, .value = 0, .flip_vertical = 0.5, .close_ups = 0.1},
                    random, picture);
    cv::Mat1b white;
    cv::inRange(picture, cv::Scalar::all(128), cv::Scalar::all(255), white);
    cv::Mat1b unlabelled = white.clone();
    for (const auto& [box, class_id] : labels) {
      const cv::Rect area = cv::Rect(cv::Point2f(box.x1, box.y1), cv::Point2f(box.x2, box.y2));
      EXPECT_GT(cv::countNonZero(white(area)), 0.7 * area.area()) << seed;
      unlabelled(area) = 0;
      labelled += area.area();
      widest = std::max<double>(widest, box.Width());
    }
    missed += cv::countNonZero(unlabelled);
  }
  EXPECT_LT(missed, 0.02 * labelled);
  EXPECT_GT(widest, 80);
}

}  // namespace
}  // namespace pomona
