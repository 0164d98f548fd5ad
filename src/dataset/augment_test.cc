#include "dataset/augment.h"

#include <opencv2/imgproc.hpp>

#include "dataset/orchard.h"
#include "image/image_file.h"
#include "testing/testing.h"

namespace pomona {
namespace {

constexpr int kSide = 128;
constexpr size_t kAmpleCache = 64 * kMebibyte;

// One black photo with a labelled block of `colour`, well off its centre.
PhotoStore BlockPhoto(const TempFolder& folder, const cv::Vec3b& colour) {
  Image photo(96, kSide, cv::Vec3b::all(0));
  photo(cv::Rect(16, 48, 32, 16)).setTo(colour);
  WriteJpeg(folder / "block.jpg", photo);
  ThreadPool pool(1);
  return {
      {{folder / "block.jpg", {{{0.125F, 0.5F, 0.375F, 2 / 3.F}, 0}}}}, kSide, kAmpleCache, pool};
}

LabelledImage Augmented(const PhotoStore& photos, int index, const Augmentation& settings, int seed,
                        int side = kSide) {
  Random random{seed};
  const Image picture(side, side);
  return {picture, Augment(photos, index, settings, random, picture)};
}

cv::Rect Inside(const Box& box) {
  return {cv::Point2f(std::ceil(box.x1 + 1), std::ceil(box.y1 + 1)),
          cv::Point2f(std::floor(box.x2 - 1), std::floor(box.y2 - 1))};
}

TEST(Augment, BoxesFollowTheirPixels) {
  const TempFolder folder;
  const PhotoStore photos = BlockPhoto(folder, cv::Vec3b::all(255));
  int boxes_checked = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const int side = seed % 2 == 0 ? kSide : 80;  // the whole photo, or a crop
    const LabelledImage picture =
        Augmented(photos, 0, {.mosaic = 0.7, .value = 0, .flip_vertical = 0.5}, seed, side);
    cv::Mat1b grey;
    cv::cvtColor(picture.image, grey, cv::COLOR_RGB2GRAY);
    for (const Label& label : picture.labels) {
      const cv::Rect around =
          (Inside(label.box) - cv::Point(4, 4) + cv::Size(8, 8)) & cv::Rect(0, 0, side, side);
      const cv::Rect2f seen = cv::boundingRect(grey(around) > 127) + around.tl();
      EXPECT_NEAR(seen.x, label.box.x1, 0.75) << seed;
      EXPECT_NEAR(seen.y, label.box.y1, 0.75) << seed;
      EXPECT_NEAR(seen.br().x, label.box.x2, 0.75) << seed;
      EXPECT_NEAR(seen.br().y, label.box.y2, 0.75) << seed;
      ++boxes_checked;
    }
  }
  EXPECT_GT(boxes_checked, 100);
}

TEST(Augment, RipeStaysRedAndUnripeStaysGreen) {
  const TempFolder folder;
  for (const int strongest : {0, 1}) {
    const PhotoStore photos =
        BlockPhoto(folder, strongest == 0 ? cv::Vec3b(220, 120, 40) : cv::Vec3b(150, 190, 60));
    for (int seed = 0; seed < 200; ++seed) {
      const LabelledImage picture = Augmented(photos, 0, {.mosaic = 0, .scale = 0}, seed);
      const cv::Scalar colour = cv::mean(picture.image(Inside(picture.labels.at(0).box)));
      EXPECT_GT(colour[strongest], colour[1 - strongest] + 3) << seed;
    }
  }
}

TEST(PhotoStore, ASmallCacheAndABrokenPhotoChangeNothingElse) {
  const TempFolder folder;
  const Split split = LoadSplit(WriteOrchardDataset(folder.Path(), {{160, 120}, 6, 1}), "train");
  std::vector<Sample> with_broken = split.samples;
  with_broken.insert(with_broken.begin() + 2, Sample{folder / "data.yaml", {}});
  ThreadPool pool(2);
  const PhotoStore ample(split.samples, kSide, kAmpleCache, pool);
  const PhotoStore small(with_broken, kSide, 100'000, pool);
  EXPECT_EQ(small.CachedBytes(), 2 * 128 * 96 * 3);
  EXPECT_THAT(small.Failures(), testing::ElementsAre(testing::HasSubstr("data.yaml")));

  for (int index = 0; index < 6; ++index) {
    const LabelledImage a = Augmented(ample, index, {}, index);
    const LabelledImage b = Augmented(small, index, {}, index);
    EXPECT_EQ(cv::norm(a.image, b.image), 0);
    EXPECT_EQ(a.labels, b.labels);
  }
}

TEST(Orchard, RipeFruitAreRedderThanUnripe) {
  std::array<double, 2> redness{};
  for (int seed = 0; seed < 20; ++seed) {
    const LabelledImage scene = RenderOrchard({192, 128}, seed);
    for (const Label& label : scene.labels) {
      EXPECT_EQ(label.box, label.box.ClippedTo({0, 0, 192, 128}));
      const cv::Scalar colour = cv::mean(scene.image(Inside(label.box)));
      redness.at(label.class_id) += colour[0] > colour[1] ? 1 : -1;
    }
  }
  EXPECT_LT(redness[0], -30);
  EXPECT_GT(redness[1], 30);
}

}  // namespace
}  // namespace pomona
