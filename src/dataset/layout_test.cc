// Every layout and format must give the same two photos with the same box.

#include "dataset/dataset.h"
#include "image/image_file.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Box kBox{0.25F, 0.25F, 0.75F, 0.5F};  // 16, 8, 48, 16 in a photo of 64 x 32
constexpr std::string_view kYolo = "0 0.5 0.375 0.5 0.25\n";

std::string Voc(
    std::string_view name = "成熟", std::string_view size = "<width>64</width><height>32</height>",
    std::string_view corners = "<xmin>16</xmin><ymin>8</ymin><xmax>48</xmax><ymax>16</ymax>") {
  return fmt::format(
      "<annotation>\n<size>{}</size>\n<object><name>{}</name>\n<bndbox>{}</bndbox></object></"
      "annotation>",
      size, name, corners);
}

std::string LabelMe(
    std::string_view shapes =
        R"({"label": "成熟", "points": [[48, 16], [16, 8]], "shape_type": "rectangle"})") {
  return fmt::format(
      "{{\"shapes\": [\n{}], \"imageData\": \"AAAA\", \"imageHeight\": 32, \"imageWidth\": 64}}",
      shapes);
}

std::string Coco(std::string_view file_name, std::string_view box = R"("bbox": [16, 8, 32, 8])") {
  return fmt::format(R"({{"annotations": [
      {{"id": 5, "image_id": 7, "category_id": 3, {}}}],
      "categories": [{{"id": 0, "name": "orchard", "supercategory": "none"}}, {{"id": 3, "name": "成熟", "supercategory": "orchard"}}],
      "images": [{{"id": 7, "file_name": "{}", "width": 64, "height": 32}}]}})",
                     box, file_name);
}

using Files = std::vector<std::pair<std::string, std::string>>;

class Layouts : public testing::Test {
 protected:
  // An empty content stands for a photo.
  fs::path Make(const Files& files) {
    const fs::path root = folder_ / std::to_string(++count_);
    for (const auto& [name, content] : files) {
      if (content.empty()) {
        WriteJpeg(root / name, Image(32, 64, cv::Vec3b::all(90)));
      } else {
        WriteFile(root / name, content);
      }
    }
    return root;
  }

  static void ExpectTheBox(const Split& split) {
    EXPECT_THAT(split.class_names, ElementsAre("成熟"));
    ASSERT_EQ(split.samples.size(), 1);
    EXPECT_THAT(split.samples[0].labels, ElementsAre(Label{kBox, 0}));
    EXPECT_THAT(split.warnings, IsEmpty());
  }

  Split LoadOne(const std::string& name, const std::string& content) {
    return LoadSplit(Make({{"a.jpg", ""}, {name, content}}), "");
  }

  TempFolder folder_;
  int count_ = 0;
};

TEST_F(Layouts, TheUsualOnesGiveTrainAndVal) {
  const std::string yolo(kYolo);
  for (const Files& files : std::vector<Files>{
           {{"images/train/a.jpg", ""},
            {"images/val/a.jpg", ""},
            {"labels/train/a.txt", yolo},
            {"labels/val/a.txt", yolo},
            {"classes.txt", "成熟"}},
           {{"JPEGImages/a.jpg", ""},
            {"JPEGImages/b.JPG", ""},
            {"Annotations/a.xml", Voc()},
            {"Annotations/b.xml", Voc()},
            {"SegmentationClass/a.png", ""},
            {"ImageSets/Main/train.txt", "a\r\n"},
            {"ImageSets/Main/val.txt", "b"},
            {"ImageSets/Main/trainval.txt", "a\nb"}},
           {{"train/a.jpg", ""},
            {"train/a.xml", Voc()},
            {"valid/a.jpg", ""},
            {"valid/a.json", LabelMe()}},
           {{"train2017/a.jpg", ""},
            {"val2017/a.jpg", ""},
            {"annotations/instances_train2017.json", Coco("a.jpg")},
            {"annotations/instances_val2017.json", Coco("a.jpg")}},
           {{"train/a.jpg", ""},
            {"valid/a.jpg", ""},
            {"train/_annotations.coco.json", Coco("a.jpg")},
            {"valid/_annotations.coco.json", Coco("a.jpg")}},
           {{"images/a.jpg", ""},
            {"images/b.jpg", ""},
            {"train.json", Coco(R"(C:\\old\\a.jpg)")},
            {"val.json", Coco("images/b.jpg")}},
           {{"p/a.jpg", ""},
            {"p/b.jpg", ""},
            {"one.json", Coco("a.jpg")},
            {"two.json", Coco("b.jpg")},
            {"data.yaml", "train: one.json\nval: two.json"}},
           {{"images/train/a.jpg", ""},
            {"images/val/b.jpg", ""},
            {"annotations/a.xml", Voc()},
            {"annotations/b.xml", Voc()},
            {"pears.yml", "train: images/train\nval: images/val\ntest: gone\nnames: [成熟]"}}}) {
    SCOPED_TRACE(files[2].first);
    const fs::path root = Make(files);
    const Split train = LoadSplit(root, "train");
    const Split val = LoadSplit(root, "val");
    ExpectTheBox(train);
    ExpectTheBox(val);
    EXPECT_NE(train.samples.at(0).image, val.samples.at(0).image);
  }
}

TEST_F(Layouts, EverySpellingOfABoxGivesTheSame) {
  ExpectTheBox(
      LoadOne("a.xml", "\uFEFF<?xml version='1.0'?>\r\n" +
                           Voc(" 成熟 ", "<width>0</width><height>0</height>",
                               "<ymax>16.0</ymax><xmin>48</xmin><xmax> 16 </xmax><ymin>8</ymin>")));
  ExpectTheBox(LoadOne(
      "a.json", LabelMe(R"({"label": "\u6210\u719f", "points": [[16, 10], [30, 8], [48, 16]]})")));
  ExpectTheBox(LoadOne(
      "a.json", LabelMe(R"({"label": "成熟", "group_id": 1, "points": [[16, 8], [20, 9], [18, 16]]},
                                            {"label": "成熟", "group_id": 1, "points": [[40, 9], [48, 9], [44, 12]]})")));
  ExpectTheBox(LoadOne(
      "coco.json",
      Coco("a.jpg", R"("segmentation": [[16, 8, 48, 8, 30, 16]], "bbox": [], "iscrowd": false)")));
  ExpectTheBox(LoadSplit(
      Make({{"images/a.jpg", ""}, {"annotations/x.json", Coco("a.jpg")}}) / "annotations/x.json",
      ""));
  EXPECT_THAT(
      LoadOne("a.json",
              LabelMe(R"({"label": "x", "shape_type": "circle", "points": [[32, 16], [32, 24]]})"))
          .samples[0]
          .labels,
      ElementsAre(Label{{0.375F, 0.25F, 0.625F, 0.75F}, 0}));
}

TEST_F(Layouts, AFaultGivesItsFileLineAndCause) {
  for (const auto& fault : std::vector<std::array<std::string, 3>>{
           {"a.xml", Voc("x", "", "<xmin>1,5</xmin>"), "a.xml:3: '1,5' has a comma"},
           {"a.xml", Voc("x", "", "<xmin>1</xmin>"), "a.xml:3: <ymin> is missing"},
           {"a.xml", Voc("x", "<width>64</width><height>64</height>"),
            "a.xml:2: the labels are for 64x64 pixels"},
           {"a.xml", Voc().substr(0, 80), "a.xml:3: not valid XML"},
           {"a.json", LabelMe(R"({"label": "x", "points": [[NaN, 1]]})"),
            "a.json:2: 'NaN' is not a finite number"},
           {"a.json", LabelMe().substr(0, 40), "a.json: not valid JSON"},
           {"c.json", Coco("a.jpg", R"("bbox": [0.1, 0.1, 0.2, 0.2])"),
            "c.json:2: the box lies within one pixel"},
           {"c.json", Coco("a.jpg", R"("bbox": [900, 8, 32, 8])"), "far outside"},
           {"c.json", Coco("a.jpg", R"("bbox": [1, 2, 3])"), "c.json:2: annotation 5: 3 numbers"},
           {"c.json", Coco("a.jpg").substr(0, Coco("a.jpg").size() - 9),
            "c.json: not valid JSON"}}) {
    EXPECT_THAT(ErrorOf([&] { LoadOne(fault[0], fault[1]); }), HasSubstr(fault[2]));
  }
}

TEST_F(Layouts, WhatHasASafeReadingIsAWarning) {
  const Split resized =
      LoadOne("a.xml", Voc("x", "<width>128</width><height>64</height>",
                           "<xmin>32</xmin><ymin>16</ymin><xmax>96</xmax><ymax>32</ymax>"));
  EXPECT_THAT(resized.samples[0].labels, ElementsAre(Label{kBox, 0}));
  EXPECT_THAT(resized.warnings, ElementsAre(HasSubstr("resized")));
  EXPECT_THAT(LoadOne("c.json", Coco("a.jpg", R"("bbox": [1, 1, 9, 9], "iscrowd": 1)")).warnings,
              ElementsAre(HasSubstr("crowd")));
  const fs::path stale = Make(
      {{"a.jpg", ""}, {"a.txt", "0 0.1 0.1 0.1 0.1"}, {"a.xml", Voc()}, {"classes.txt", "成熟"}});
  EXPECT_THAT(LoadSplit(stale, "").warnings, ElementsAre(AllOf(HasSubstr("a.xml: it differs from"),
                                                               HasSubstr("a.txt, which is used"))));
  ExpectTheBox(ReadDataset(stale, {.format = LabelFormat::kVoc}).splits[0]);
}

TEST_F(Layouts, ClassesAreNumberedAlikeInEverySplit) {
  const fs::path root = Make({{"train/a.jpg", ""},
                              {"train/a.xml", Voc("green")},
                              {"val/a.jpg", ""},
                              {"val/a.xml", Voc("red")}});
  EXPECT_THAT(LoadSplit(root, "val").samples[0].labels, ElementsAre(Label{kBox, 1}));
  WriteFile(root / "data.yaml", "names: [red]");
  EXPECT_THAT(ErrorOf([&] { LoadSplit(root, "train"); }),
              HasSubstr("a.xml:3: class 'green' is not among"));
}

TEST_F(Layouts, WhatIsAmbiguousIsRefused) {
  const std::string yolo(kYolo);
  for (const auto& entry : std::vector<std::pair<Files, std::string>>{
           {{{"row1/a.jpg", ""}, {"row2/a.jpg", ""}, {"labels/a.txt", yolo}}, "its name fits both"},
           {{{"row1/a.jpg", ""}, {"row2/a.jpg", ""}, {"c.json", Coco("a.jpg")}},
            "give its folder too"},
           {{{"x/a.jpg", ""},
             {"x/a.txt", yolo},
             {"x/classes.txt", "a\nb"},
             {"y/b.jpg", ""},
             {"y/classes.txt", "b\na"}},
            "class 0 is 'b' here"},
           {{{"a.jpg", ""},
             {"a.txt", yolo},
             {"b.jpg", ""},
             {"b.xml", Voc("x")},
             {"c.jpg", ""},
             {"c.xml", Voc("y")}},
            "it numbers its classes"}}) {
    EXPECT_THAT(ErrorOf([&] { LoadSplit(Make(entry.first), ""); }), HasSubstr(entry.second));
  }
}

TEST_F(Layouts, ListsFromAnotherMachineAreFollowedAndLoseNoPhoto) {
  const fs::path root = Make({{"obj/a.jpg", ""},
                              {"obj/a.txt", std::string(kYolo)},
                              {"obj/a.jpg.json", "{\"iso\": 100}"},
                              {"obj/b.jpg", ""},
                              {"train.txt", "data/obj/a.jpg"},
                              {"obj.names", "成熟"}});
  ExpectTheBox(LoadSplit(root, "train"));
  EXPECT_EQ(ReadDataset(root).splits.at(1).name, "unassigned");
}

TEST_F(Layouts, AMissingPhotosBoxesDoNotGoToItsNamesake) {
  const Dataset dataset =
      ReadDataset(Make({{"valid/a.jpg", ""},
                        {"valid/c.json", Coco("a.jpg")},
                        {"annotations/train.json", Coco("a.jpg", R"("bbox": [1, 1, 9, 9])")}}));
  ExpectTheBox(dataset.splits.at(0));
  EXPECT_THAT(dataset.problems, ElementsAre(testing::Field(&Problem::fault, Fault::kOrphan)));
}

TEST_F(Layouts, ABrokenExportThatNothingNeedsIsNoFault) {
  const fs::path root = Make({{"a.jpg", ""},
                              {"a.xml", Voc()},
                              {"b.jpg", ""},
                              {"old.json", R"({"images": [{"file_name": )"}});
  EXPECT_THAT(LoadSplit(root, "").warnings, ElementsAre(HasSubstr("no label file")));
}

TEST(PhonePhotos, VocAndYoloGiveTheSameBoxes) {
  SKIP_WITHOUT_SHARED("data/phone-photos");
  const auto read = [](LabelFormat format) {
    return ReadDataset(SharedPath("data/phone-photos"), {.format = format}).splits.at(0).samples;
  };
  const std::vector<Sample> voc = read(LabelFormat::kVoc);
  const std::vector<Sample> yolo = read(LabelFormat::kYolo);
  ASSERT_EQ(voc.size(), 3);
  for (size_t photo = 0; photo < voc.size(); ++photo) {
    ASSERT_THAT(voc[photo].labels,
                AllOf(testing::Not(IsEmpty()), testing::SizeIs(yolo.at(photo).labels.size())));
    for (size_t index = 0; index < voc[photo].labels.size(); ++index) {
      EXPECT_EQ(voc[photo].labels[index].class_id, yolo[photo].labels[index].class_id);
      EXPECT_GT(Iou(voc[photo].labels[index].box, yolo[photo].labels[index].box), 0.9998);
    }
  }
}

}  // namespace
}  // namespace pomona
