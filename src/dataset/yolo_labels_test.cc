#include "dataset/label_formats.h"

#include "testing/testing.h"

namespace pomona {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Label kClean{{0.25F, 0.375F, 0.75F, 0.625F}, 1};

struct Parsed {
  std::vector<Label> labels;
  std::vector<Problem> faults;
};

Parsed Parse(std::string_view text) {
  Annotation annotation;
  ParseYolo(text, annotation);
  const std::vector<std::string> names{"unripe", "ripe"};
  return {ResolveLabels(annotation, {}, names, LabelFrame::kChecked), annotation.problems};
}

TEST(YoloLabels, EverySpellingGivesTheCleanBox) {
  for (const char* text :
       {"1 0.5 0.5 0.5 0.25", "\r\n1\t0.5  0.5\t0.5 0.25 \r\n\r\n", "1.0 5e-1 +.5 0.50 2.5E-01\n",
        "1 0.5 0.5 0.5 0.25 0.93", "1 0.25 0.5 0.5 0.375 0.75 0.625",
        "1 0.25 0.5 0.5 0.375 0.75 0.625 0.93"}) {
    const Parsed parsed = Parse(text);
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
    const Parsed parsed = Parse("1 0.5 0.5 0.5 0.25\n\n" + row);
    ASSERT_EQ(parsed.faults.size(), 1) << row;
    EXPECT_EQ(parsed.faults[0].line, 3);
    EXPECT_THAT(parsed.faults[0].message, HasSubstr(cause));
  }
}

TEST(YoloLabels, SmallFaultsAreRepairedAndCounted) {
  const Parsed parsed =
      Parse("0 0.5 0.5 1.002 0.5\n0 0.5 0.5 0 0.1\n1 0.5 0.5 0.5 0.25\n1 0.5 0.5 0.5 0.25\n");
  EXPECT_THAT(parsed.labels, ElementsAre(Label{{0, 0.25F, 1, 0.75F}, 0}, kClean));
  const auto is = [](Fault fault, int line) {
    return AllOf(testing::Field(&Problem::fault, fault), testing::Field(&Problem::line, line));
  };
  EXPECT_THAT(parsed.faults, ElementsAre(is(Fault::kClipped, 1), is(Fault::kEmptyBox, 2),
                                         is(Fault::kRepeatedBox, 4)));
}

TEST(YoloLabels, WrittenRowsAreNormalised) {
  const LabelledPhoto photo{{}, {200, 400}, {{{50, 150, 150, 250}, 1}}};
  EXPECT_EQ(FormatYolo(photo, std::array{0.75F}),
            "1 0.500000 0.500000 0.500000 0.250000 0.750000\n");
  EXPECT_THAT(Parse(FormatYolo(photo)).labels, ElementsAre(kClean));
}

}  // namespace
}  // namespace pomona
