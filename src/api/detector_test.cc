#include "pomona/detector.h"

#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <opencv2/imgproc.hpp>

#include "dataset/orchard.h"
#include "image/image_file.h"
#include "pomona/opencv.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

Image Orchard(int seed, cv::Size size = {500, 340}) { return RenderOrchard(size, seed).image; }

TEST(Detector, FindsTheSameFruitInAFileAndInEveryKindOfBuffer) {
  const TempFolder folder;
  // Enlarged, halved exactly, and tiled.
  for (const DetectorOptions& options : {DetectorOptions{}, {.input_size = 250}, {.tile = true}}) {
    WriteJpeg(folder / "a.jpg",
              Orchard(1, options.input_size ? cv::Size(500, 341) : cv::Size(500, 340)));
    const Image rgb = ReadImage(folder / "a.jpg");
    const Detector detector("starter", options);
    const std::vector<Fruit> expected = detector.Detect(folder / "a.jpg");
    ASSERT_FALSE(expected.empty());
    EXPECT_EQ(detector.Detect(LoadImage(folder / "a.jpg")), expected);
    for (const auto& [format, code] : {std::pair(PixelFormat::kBgr, cv::COLOR_RGB2BGR),
                                       {PixelFormat::kRgba, cv::COLOR_RGB2RGBA},
                                       {PixelFormat::kBgra, cv::COLOR_RGB2BGRA}}) {
      cv::Mat padded;
      cv::cvtColor(rgb, padded, code);
      cv::copyMakeBorder(padded, padded, 1, 2, 3, 4, cv::BORDER_CONSTANT, cv::Scalar::all(255));
      const cv::Mat before = padded.clone();
      EXPECT_EQ(detector.Detect(View(padded(cv::Rect({3, 1}, rgb.size())), format)), expected);
      EXPECT_EQ(cv::norm(padded, before), 0);
    }
  }
}

TEST(Detector, ReadsPaddedRowsThatNeedNoResizing) {
  const Detector detector("starter", {.input_size = 256});
  const Image crop = Orchard(2)(cv::Rect(7, 9, 256, 192));
  EXPECT_EQ(detector.Detect(View(crop, PixelFormat::kRgb), 0.05F),
            detector.Detect(View(crop.clone(), PixelFormat::kRgb), 0.05F));
}

TEST(Detector, ServesSeveralThreadsAtOnce) {
  const Detector detector("starter", {.input_size = 256});
  std::vector<std::future<void>> callers;
  for (int caller = 0; caller < 6; ++caller) {
    const Image picture = Orchard(caller, {300, 150 + 30 * caller});
    const std::vector<Fruit> alone = Detector("starter", {.input_size = 256}).Detect(View(picture));
    callers.push_back(std::async(std::launch::async, [&detector, picture, alone] {
      for (int call = 0; call < 20; ++call) EXPECT_EQ(detector.Detect(View(picture)), alone);
    }));
  }
  for (std::future<void>& caller : callers) caller.get();
}

TEST(Detector, WorksInAForkedChild) {
  std::optional<Detector> detector(std::in_place, "starter",
                                   DetectorOptions{.input_size = 256, .threads = 2});
  const Image picture = Orchard(3);
  const std::vector<Fruit> expected = detector->Detect(View(picture));
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    const bool agrees = detector->Detect(View(picture)) == expected;
    detector.reset();
    _exit(agrees ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Detector, NamesWhatIsWrongWithABufferOrAnOption) {
  const Detector detector;
  const std::vector<uint8_t> pixels(300);
  EXPECT_THAT(ErrorOf([&] { detector.Detect(View(cv::Mat())); }), HasSubstr("empty"));
  EXPECT_THAT(ErrorOf([&] { detector.Detect({pixels.data(), 10, 10, PixelFormat::kRgb, 10}); }),
              HasSubstr("stride of 10"));
  EXPECT_THAT(ErrorOf([&] { detector.Detect({pixels.data(), 1 << 30, 1 << 30}); }),
              HasSubstr("megapixels"));
  EXPECT_THAT(ErrorOf([&] { detector.Detect({pixels.data(), 10, 10}, 25); }),
              HasSubstr("from 0 to 1"));
  EXPECT_THAT(ErrorOf([] { Detector("starter", {.input_size = -1}); }), HasSubstr("input size"));
  EXPECT_THAT(ErrorOf([] { Detector("starter", {.device = "gpu"}); }), HasSubstr("cuda"));
  EXPECT_THROW(View(cv::Mat3f(4, 4)), std::runtime_error);
}

}  // namespace
}  // namespace pomona
