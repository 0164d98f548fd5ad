#include "dataset/yolo_labels.h"

#include "testing/testing.h"

namespace pomona {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Label kClean{{0.25F, 0.375F, 0.75F, 0.625F}, 1};

ParsedLabels Parse(std::string_view text) {
  LabelRepairs repairs;
  return ParseYoloLabels(text, 2, repairs);
}

TEST(YoloLabels, EverySpellingGivesTheCleanBox) {
  for (const char* text :
       {"1 0.5 0.5 0.5 0.25", "\r\n1\t0.5  0.5\t0.5 0.25 \r\n\r\n", "1.0 5e-1 +.5 0.50 2.5E-01\n",
        "1 0.5 0.5 0.5 0.25 0.93", "1 0.25 0.5 0.5 0.375 0.75 0.625",
        "1 0.25 0.5 0.5 0.375 0.75 0.625 0.93"}) {
    const ParsedLabels parsed = Parse(text);
    EXPECT_THAT(parsed.labels, ElementsAre(kClean)) << text;
    EXPECT_THAT(parsed.faults, IsEmpty()) << text;
  }
}

TEST(YoloLabels, AFaultGivesItsLineAndLikelyCause) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"0 0,5 0,5 0,1 0,1", "comma"},
           {"0 320 240 50 50", "width 50 is above 1; are these pixels?"},
           {"0 nan 0.5 0.1 0.1", "'nan' is not a finite number"},
           {"0 0.5 0.5 -0.1 0.1", "below 0"},
           {"2 0.5 0.5 0.1 0.1", "class 2 has no name"},
           {"0.4 0.5 0.5 0.1 0.1", "not a whole number"},
           {"ripe 0.5 0.5 0.1 0.1", "'ripe'"},
           {"0 0.5 0.5 0.1", "4 values"},
           {"0 0.5 0.5 0.1 0.1 17", "not a score"}}) {
    const ParsedLabels parsed = Parse("1 0.5 0.5 0.5 0.25\n\n" + row);
    ASSERT_EQ(parsed.faults.size(), 1) << row;
    EXPECT_EQ(parsed.faults[0].line, 3);
    EXPECT_THAT(parsed.faults[0].message, HasSubstr(cause));
  }
}

TEST(YoloLabels, SmallFaultsAreRepairedAndCounted) {
  LabelRepairs repairs;
  const ParsedLabels parsed = ParseYoloLabels(
      "0 0.5 0.5 1.002 0.5\n0 0.5 0.5 0 0.1\n1 0.5 0.5 0.5 0.25\n1 0.5 0.5 0.5 0.25\n", 2, repairs);
  EXPECT_THAT(parsed.labels, ElementsAre(Label{{0, 0.25F, 1, 0.75F}, 0}, kClean));
  EXPECT_THAT((std::array{repairs.clipped, repairs.empty, repairs.repeated}), testing::Each(1));
}

TEST(YoloLabels, WrittenRowsAreNormalised) {
  const std::vector<Fruit> fruits{{{50, 150, 150, 250}, 0.75F, 1}};
  EXPECT_EQ(FormatYoloLabels(fruits, 200, 400, true),
            "1 0.500000 0.500000 0.500000 0.250000 0.750000\n");
  EXPECT_THAT(Parse(FormatYoloLabels(fruits, 200, 400, false)).labels, ElementsAre(kClean));
}

}  // namespace
}  // namespace pomona
