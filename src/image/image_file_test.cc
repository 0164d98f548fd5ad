#include "image/image_file.h"

#include <opencv2/core.hpp>

#include "core/run_folder.h"
#include "dataset/orchard.h"
#include "image/codecs.h"
#include "image/orientation.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::AllOf;
using testing::HasSubstr;

double MeanDifference(const Image& a, const Image& b) {
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(3 * a.total());
}

std::string OrchardJpeg() { return EncodeJpeg(RenderOrchard({96, 64}, 1).image); }

TEST(ImageFile, ToleratesWhatLosesNoPixels) {
  const std::string jpeg = OrchardJpeg();
  const Image clean = DecodeImage(jpeg);
  EXPECT_LT(MeanDifference(clean, RenderOrchard({96, 64}, 1).image), 6);
  EXPECT_EQ(MeanDifference(DecodeImage(jpeg + "a phone's trailer"), clean), 0);
  EXPECT_EQ(MeanDifference(DecodeImage(jpeg.substr(0, jpeg.size() - 2)), clean), 0);
}

TEST(ImageFile, NamesABrokenFileAndTheCause) {
  const TempFolder folder;
  const std::string jpeg = OrchardJpeg();
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {jpeg.substr(0, jpeg.size() * 6 / 10), "cut short"},
           {jpeg.substr(0, 40), "cut short"},
           {"", "empty"},
           {"<html>", "not a JPEG, PNG or HEIF"},
           {"\x89PNG\r\n\x1A\nxx", "damaged PNG"},
           {std::string("\0\0\0\x18", 4) + "ftypheic", "HEIF"}}) {
    WriteFile(folder / "bad.jpg", content);
    EXPECT_THAT(ErrorOf([&] { ReadImage(folder / "bad.jpg"); }),
                AllOf(HasSubstr("bad.jpg"), HasSubstr(cause)));
  }
}

TEST(ImageFile, AReducedPhotoKeepsItsTrueSizeAndEnoughPixels) {
  const std::string jpeg = OrchardJpeg();
  EXPECT_TRUE(DecodePhoto(jpeg, kHeaderOnly).pixels.empty());
  for (const auto& [long_side, width] : {std::pair(12, 12), {13, 24}, {49, 96}}) {
    const Photo photo = DecodePhoto(jpeg, long_side);
    EXPECT_EQ(photo.pixels.cols, width);
    EXPECT_EQ(photo.size, cv::Size(96, 64));
  }
}

TEST(ImageFile, BoxesTurnUprightAsTheirPixelsDo) {
  Image stored(10, 20, cv::Vec3b::all(0));
  stored(cv::Rect(2, 1, 6, 3)) = cv::Vec3b::all(1);
  for (int tag = 1; tag <= 8; ++tag) {
    const Image upright = TurnUpright(stored, tag);
    const cv::Size2f size = upright.size();
    const Box box = TurnUpright(Box{0.1F, 0.1F, 0.4F, 0.4F}, tag).Scaled(size.width, size.height);
    EXPECT_EQ(upright.size(), UprightSize(stored.size(), tag));
    EXPECT_EQ(
        cv::mean(upright(cv::Rect(cv::Point2f(box.x1, box.y1), cv::Point2f(box.x2, box.y2))))[0], 1)
        << tag;
  }
}

TEST(ImageFile, RefusesAHugeSizeFromItsHeader) {
  std::string jpeg = OrchardJpeg();
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
  EXPECT_THAT(ErrorOf([&] { DecodeImage(jpeg); }), HasSubstr("megapixels"));
}

TEST(ImageFile, FindsPhotosButNotClutterOrItsOwnResults) {
  const TempFolder folder;
  CreateRunFolder(folder / "out", "detect");
  for (const char* name :
       {"b.JPG", "果园 1/油茶.001.HEIC", "._b.JPG", ".DS_Store", "Thumbs.db", "out/b.jpg"}) {
    WriteFile(folder / name, "");
  }
  fs::create_directory_symlink(folder.Path(), folder / "loop");
  EXPECT_THAT(FindImages(folder.Path()),
              testing::ElementsAre(folder / "b.JPG", folder / "果园 1/油茶.001.HEIC"));
}

TEST(ImageFile, TurnsRealPhotosUpright) {
  SKIP_WITHOUT_SHARED("formats/exif");
  const Image upright = ReadImage(SharedPath("formats/exif/Portrait_1.jpg"));
  for (int tag = 0; tag <= 8; ++tag) {
    const Image image = ReadImage(SharedPath(fmt::format("formats/exif/Portrait_{}.jpg", tag)));
    ASSERT_EQ(image.size(), upright.size()) << tag;
    EXPECT_LT(MeanDifference(image, upright), 5) << tag;  // each shows its own digit
  }
}

TEST(ImageFile, ReadsInterlacedPngsLikePlainOnes) {
  SKIP_WITHOUT_SHARED("formats/png");
  int pairs = 0;
  for (const fs::path& path : FindImages(SharedPath("formats/png"))) {
    const Image image = ReadImage(path);
    std::string name = path.filename();
    if (!name.starts_with("basi")) continue;
    EXPECT_EQ(MeanDifference(image, ReadImage(path.parent_path() / name.replace(3, 1, "n"))), 0)
        << path;
    ++pairs;
  }
  EXPECT_GT(pairs, 10);
}

TEST(ImageFile, ReadsHeif) {
  SKIP_WITHOUT_SHARED("formats/heic");
  const Image image = ReadImage(SharedPath("formats/heic/samplefilehub.heif"));
  EXPECT_EQ(image.size(), cv::Size(640, 426));
  EXPECT_GT(MeanDifference(image, Image(image.size(), image(0, 0))), 10);
}

}  // namespace
}  // namespace pomona
