#include "dataset/dataset.h"

#include "testing/testing.h"

namespace pomona {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kRow = "1 0.5 0.5 0.5 0.5\n";
constexpr std::string_view kUsualYaml = "val: images/val\nnames: [unripe, 成熟]\n";

class Dataset : public testing::Test {
 protected:
  void AddPhoto(const fs::path& image, const fs::path& label) const {
    WriteFile(folder_ / image, "");
    WriteFile(folder_ / label, kRow);
  }

  Split Load(std::string_view yaml) const {
    WriteFile(folder_ / "data.yaml", yaml);
    return LoadSplit(folder_ / "data.yaml", "val");
  }

  void ExpectOneLabelledPhoto(std::string_view yaml) const {
    SCOPED_TRACE(yaml);
    const Split split = Load(yaml);
    EXPECT_THAT(split.class_names, ElementsAre("unripe", "成熟"));
    ASSERT_EQ(split.samples.size(), 1);
    EXPECT_THAT(split.samples[0].labels, ElementsAre(Label{{0.25F, 0.25F, 0.75F, 0.75F}, 1}));
    EXPECT_THAT(split.warnings, IsEmpty());
  }

  TempFolder folder_;
};

TEST_F(Dataset, ReadsEveryUsualYaml) {
  AddPhoto("images/val/油茶.001.JPG", "labels/val/油茶.001.txt");
  WriteFile(folder_ / "lists/val.txt", "\uFEFF.\\images\\val\\油茶.001.JPG \r\n\r\n");
  ExpectOneLabelledPhoto(kUsualYaml);
  ExpectOneLabelledPhoto(
      "\uFEFFval: images\\val\r\nnc: 2\r\nnames:\r\n  1: 成熟\r\n  0: unripe\r\n");
  ExpectOneLabelledPhoto("path: images\nvalid: [val, ./val/]\nnames: [unripe, 成熟]");
  ExpectOneLabelledPhoto("path: /where/it/once/was\nval: images/val\nnames: [unripe, 成熟]");
  ExpectOneLabelledPhoto("val: images/val\rnames: [unripe, 成熟]\r");
  ExpectOneLabelledPhoto("val: lists/val.txt\nnames: [unripe, 成熟]");
}

TEST_F(Dataset, ReadsRoboflowsLayout) {
  AddPhoto("valid/images/a.jpg", "valid/labels/a.txt");
  ExpectOneLabelledPhoto("val: ../valid/images\nnames: ['unripe', '成熟']");
}

TEST_F(Dataset, ReadsLabelsBesideImagesAndNamesFromTheClassList) {
  AddPhoto("photos/a.png", "photos/a.TXT");
  WriteFile(folder_ / "photos/classes.txt", "unripe\r\n成熟\r\n");
  ExpectOneLabelledPhoto("val: photos");
}

TEST_F(Dataset, NeverRunsADownloadOrWritesAnything) {
  AddPhoto("images/val/a.jpg", "labels/val/a.txt");
  ExpectOneLabelledPhoto(
      fmt::format("{}download: touch {}/ran", kUsualYaml, folder_.Path().string()));
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder_.Path()), {}), 7);
}

TEST_F(Dataset, TellsBackgroundFromMissingAndOrphanLabels) {
  AddPhoto("images/val/a.jpg", "labels/val/a.txt");
  AddPhoto("images/val/unlabelled.jpg", "labels/val/orphan.txt");
  WriteFile(folder_ / "images/val/background.jpg", "");
  WriteFile(folder_ / "labels/val/background.txt", "");
  const Split split = Load(kUsualYaml);
  EXPECT_EQ(split.samples.size(), 3);
  EXPECT_THAT(split.warnings,
              ElementsAre(AllOf(HasSubstr("1 photo with no label"), HasSubstr("unlabelled.jpg")),
                          AllOf(HasSubstr("1 label file with no photo"), HasSubstr("orphan.txt"))));
}

TEST_F(Dataset, NoLabelsAtAllIsAnError) {
  WriteFile(folder_ / "images/val/a.jpg", "");
  EXPECT_THAT(ErrorOf([&] { Load(kUsualYaml); }), HasSubstr("labels/val/a.txt"));
}

TEST_F(Dataset, SeesAnEditAtOnceAndGivesFileAndLine) {
  AddPhoto("images/val/a.jpg", "labels/val/a.txt");
  ExpectOneLabelledPhoto(kUsualYaml);
  WriteFile(folder_ / "labels/val/a.txt", "\n0 320 240 50 50");
  EXPECT_THAT(ErrorOf([&] { Load(kUsualYaml); }), HasSubstr("labels/val/a.txt:2: width 50"));
}

TEST_F(Dataset, ABadYamlIsNamedWithItsCause) {
  AddPhoto("images/val/a.jpg", "labels/val/a.txt");
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "expected a data.yaml"},
           {"val: images/val\nnames: [a, b", "not valid YAML"},
           {"val:\u00A0images/val\nnames: [a, b]", "no-break spaces"},
           {"train: images/val\nnames: [a, b]", "no 'val' entry"},
           {"val: pictures\nnames: [a, b]", "'pictures' is not there"},
           {"val: images/val", "no class names"},
           {"val: images/val\nnc: 3\nnames: [a, b]", "'nc' is 3"},
           {"val: images/val\nnames: {1: a, 2: b}", "numbered 0 to 1"},
           {"val: images/val\nnames: [a, a]", "two classes"},
           {"val: images/val\nval: images\nnames: [a, b]", "given twice"}}) {
    EXPECT_THAT(ErrorOf([&] { Load(entry.first); }),
                AllOf(HasSubstr("data.yaml:"), HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace pomona
