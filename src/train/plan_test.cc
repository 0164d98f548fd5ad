#include "train/plan.h"

#include "image/image_file.h"
#include "model/architecture.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Plan, OnlySmallFruitInLargePhotosGetCrops) {
  const TempFolder folder;
  WriteJpeg(folder / "large.jpg", Image(1500, 2000, cv::Vec3b::all(0)));
  WriteJpeg(folder / "tile.jpg", Image(640, 640, cv::Vec3b::all(0)));
  const auto split_of = [&](const char* photo, float side) {
    return Split{.samples = {{folder / photo, {{{0, 0, side / 2000, side / 1500}, 0}}}}};
  };
  EXPECT_EQ(ChoosePhotoSize(split_of("large.jpg", 100), 640), 640);
  EXPECT_EQ(ChoosePhotoSize(split_of("large.jpg", 30), 640), 1600);
  EXPECT_NEAR(ChoosePhotoSize(split_of("large.jpg", 5), 640), 2000, 16);  // never enlarged
  EXPECT_EQ(ChoosePhotoSize(split_of("tile.jpg", 5), 640), 640);
  EXPECT_EQ(ChoosePhotoSize(split_of("missing.jpg", 5), 640), 640);

  ThreadPool pool(1);
  EXPECT_EQ(CropsPerPhoto({split_of("large.jpg", 30).samples, 1600, 0, pool}, 640), 5);
  EXPECT_EQ(CropsPerPhoto({split_of("large.jpg", 30).samples, 640, 0, pool}, 640), 1);
}

TEST(Plan, TheBatchShrinksToFitTheMemory) {
  const Graph graph = BuildModel(ParseArchitecture("persimmon-s"), {"fruit"}).graph;
  EXPECT_EQ(FitBatch(8, graph, 640, 64'000 * kMebibyte), 8);
  EXPECT_EQ(FitBatch(8, graph, 640, 2'500 * kMebibyte), 2);
  EXPECT_EQ(FitBatch(8, graph, 320, 2'500 * kMebibyte), 8);
  EXPECT_EQ(FitBatch(8, graph, 640, 0), 1);
}

}  // namespace
}  // namespace pomona
