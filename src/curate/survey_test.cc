#include "curate/survey.h"

#include <opencv2/imgproc.hpp>

#include "curate/alterations.h"
#include "curate/groups.h"
#include "dataset/orchard.h"
#include "image/equalize.h"
#include "image/image_file.h"
#include "image/letterbox.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::ElementsAre;

class Surveying : public testing::Test {
 protected:
  int Add(const Image& image) {
    samples_.push_back({folder_ / fmt::format("{}.jpg", samples_.size())});
    WriteJpeg(samples_.back().image, image);
    return static_cast<int>(samples_.size()) - 1;
  }

  std::vector<std::vector<int>> Related() const {
    Groups groups(samples_.size());
    for (const Relation& relation : SurveyPhotos(samples_, 2).relations)
      groups.Join(relation.a, relation.b);
    return groups.List();
  }

  TempFolder folder_;
  std::vector<Sample> samples_;
};

TEST_F(Surveying, PairsEachKindOfCopyWithItsOriginalAndNoOther) {
  std::vector<std::vector<int>> expected;
  const auto next = [&] { return RenderOrchard({480, 360}, static_cast<int>(expected.size())); };
  for (const Alteration& alteration : Alterations()) {
    Random random{0};
    expected.push_back({Add(next().image), Add(alteration.apply(next(), random).image)});
  }
  expected.push_back({Add(next().image), Add(next().image)});
  expected.push_back({Add(next().image), Add(Equalized(Thumbnail(next().image, 200)))});
  Image framed;  // as a rotation that enlarges its canvas
  cv::copyMakeBorder(next().image, framed, 120, 120, 60, 60, cv::BORDER_CONSTANT,
                     cv::Scalar::all(kPaddingGrey));
  expected.push_back({Add(next().image), Add(Rotated({framed, {}}, 25).image)});
  EXPECT_EQ(Related(), expected);
}

TEST_F(Surveying, FindsTilesThatOverlapWhateverTheirNames) {
  Image scene(150, 600);
  cv::RNG(1).fill(scene, cv::RNG::UNIFORM, 0, 256);
  cv::resize(scene, scene, {}, 8, 8, cv::INTER_CUBIC);
  for (const int x : {0, 3000, 475, 1500}) Add(scene(cv::Rect(x, x / 100, 640, 640)));
  EXPECT_THAT(Related(), ElementsAre(ElementsAre(0, 2), ElementsAre(1), ElementsAre(3)));
}

TEST_F(Surveying, WorksForAnyFewPhotos) {
  for (int count = 1; count <= 14; ++count) {
    Add(RenderOrchard({96, 96}, count).image);
    EXPECT_EQ(Related().size(), count);
  }
}

TEST_F(Surveying, NamesBrokenPhotosAndDoesNotPairPlainOnes) {
  Add(Image(64, 64, cv::Vec3b::all(10)));
  Add(Image(64, 64, cv::Vec3b::all(200)));
  Add(Image(1, 1, cv::Vec3b::all(0)));
  WriteFile(samples_[Add(Image(8, 8, cv::Vec3b::all(0)))].image, "");
  const Survey survey = SurveyPhotos(samples_, 1);
  EXPECT_TRUE(survey.relations.empty());
  EXPECT_THAT(survey.unreadable,
              ElementsAre(testing::Field(&Problem::message, "the file is empty")));
}

size_t GroupCount(std::initializer_list<const char*> names) {
  std::vector<Sample> samples;
  for (const char* name : names) samples.push_back({name});
  Groups groups(samples.size());
  groups.JoinByKey(SourceNames(samples));
  return groups.List().size();
}

TEST(SourceNames, TellTilesAndCopiesFromACamerasNumbers) {
  EXPECT_EQ(GroupCount({"P86_0.jpg", "P86_27.jpg", "P86.jpg", "P87_x0_y640.jpg", "P87_x640_y0.jpg",
                        "P88-tile3.jpg", "P89_1.jpg"}),
            4);
  EXPECT_EQ(GroupCount({"DSC_1005_0_0.jpg", "DSC_1005_1_0.jpg", "DSC_1006_0_0.jpg",
                        "b_0_0_640_640.jpg", "b_512_0_1152_640.jpg"}),
            3);
  EXPECT_EQ(GroupCount({"a.jpg", "a.aug-1-hflip.jpg", "b_jpg.rf.0c.jpg", "b_jpg.rf.1d.jpg"}), 2);
  EXPECT_EQ(GroupCount({"IMG_1.jpg", "IMG_2.jpg", "DSC_0001.jpg", "DSC_0002.jpg",
                        "20260322_145207.jpg", "20260322_145208.jpg"}),
            6);
  EXPECT_EQ(GroupCount({"ripe_1.jpg", "ripe_2.jpg", "unripe_1.jpg", "row1/a.jpg", "row2/a.jpg"}),
            5);
}

}  // namespace
}  // namespace pomona
