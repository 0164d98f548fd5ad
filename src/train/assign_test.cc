#include "train/assign.h"

#include "core/random.h"
#include "model/architecture.h"
#include "testing/testing.h"
#include "train/anchors.h"

namespace pomona {
namespace {

using testing::ElementsAre;

const HeadLevel kLevel{.stride = 8, .anchors = {{16, 16}, {64, 64}}};

int64_t RowOf(int picture, int y, int x) { return ((picture * int64_t{4} + y) * 10 + x) * 2; }

TEST(Assign, TakesTheOwnCellAndTheTwoNearest) {
  const std::vector<std::vector<Label>> labels{{}, {{Box::FromCentre(26, 14, 16, 16), 1}}};
  const Matches matches =
      Assign(labels, kLevel, 4, 10);  // the second anchor is just 4 times too large
  EXPECT_THAT(matches.rows, ElementsAre(RowOf(1, 1, 3), RowOf(1, 1, 2), RowOf(1, 2, 3)));
  EXPECT_EQ(matches.boxes[1], Box::FromCentre(1.25F, 0.75F, 2, 2));
  EXPECT_EQ(matches.anchors[1], (Anchor{2, 2}));
  EXPECT_THAT(matches.classes, testing::Each(1));
}

TEST(Assign, StaysInsideTheGridAndLetsTheLastLabelDecide) {
  const Label corner{Box::FromCentre(78, 2, 8, 8), 0};
  const std::vector<std::vector<Label>> labels{{corner, corner}};
  const Matches matches = Assign(labels, kLevel, 4, 10);
  EXPECT_THAT(matches.rows, ElementsAre(RowOf(0, 0, 9), RowOf(0, 0, 9)));
  EXPECT_THAT(matches.deciders, ElementsAre(1));
}

TEST(Anchors, AreRefittedOnlyWhereTheyMissBoxes) {
  const std::vector<HeadLevel> usual =
      BuildModel(ParseArchitecture("yolov5-n"), {"fruit"}).graph.head;
  Random random{1};
  std::vector<Anchor> round(300);
  std::vector<Anchor> thin(300);
  for (Anchor& box : round) box.width = box.height = random.Uniform(15, 90);
  for (Anchor& box : thin) box = {random.Uniform(3, 6), random.Uniform(100, 300)};

  std::vector<HeadLevel> head = usual;
  EXPECT_EQ(FitAnchors(round, 0, head).coverage, 1);
  EXPECT_EQ(head, usual);
  const AnchorSummary summary = FitAnchors(thin, 0, head);
  EXPECT_LT(summary.coverage_before, 0.5);
  EXPECT_EQ(summary.coverage, 1);
  EXPECT_LT(head[0].anchors[0].width * head[0].anchors[0].height,
            head[2].anchors[2].width * head[2].anchors[2].height);
  head = usual;
  EXPECT_EQ(FitAnchors(std::vector<Anchor>(20, {2, 200}), 0, head).coverage, 1);
}

}  // namespace
}  // namespace pomona
