#include "evaluate/evaluator.h"

#include "core/random.h"
#include "evaluate/bootstrap.h"
#include "testing/testing.h"

namespace pomona {
namespace {

Box Place(int index) { return Box{0, 0, 10, 10}.Shifted(static_cast<float>(20 * index), 0); }

std::vector<Label> Row(int count) {
  std::vector<Label> labels(count);
  for (int index = 0; index < count; ++index) labels[index].box = Place(index);
  return labels;
}

Evaluator Of(std::vector<Fruit> fruits, std::vector<Label> labels,
             const MatchOptions& options = {}) {
  return {std::vector<Scene>{{std::move(fruits), std::move(labels)}}, 2, options};
}

TEST(Evaluator, PerfectDetectionsOf150FruitScoreOne) {
  std::vector<Fruit> fruits;
  for (const Label& label : Row(150)) fruits.push_back({label.box, 0.9F, 0});
  const Accuracy accuracy = Of(fruits, Row(150)).Summarize(0.25F).overall;
  EXPECT_DOUBLE_EQ(accuracy.ap, 1);
  EXPECT_EQ(accuracy.counts.F1(), 1);
  EXPECT_NEAR(Of(fruits, Row(150), {.as_yolov5 = true}).Summarize(0).overall.ap, 0.995, 1e-9);
}

TEST(Evaluator, OneOfTenFruitScoresAsInCocoUnlessYolov5sWayIsAskedFor) {
  const std::vector<Fruit> fruits{{Place(0), 0.9F, 0}};
  EXPECT_DOUBLE_EQ(Of(fruits, Row(10)).Summarize(0.25F).overall.ap50, 11.0 / 101);
  EXPECT_NEAR(Of(fruits, Row(10), {.as_yolov5 = true}).Summarize(0).overall.ap50, 0.55, 1e-9);
}

TEST(Evaluator, OnlyCocoGivesASecondDetectionTheNextBestLabel) {
  const Scene scene{{{{0, 0, 10, 10}, 0.9F, 0}, {{0.5F, 0, 10.5F, 10}, 0.8F, 0}},
                    {{{0, 0, 10, 10}}, {{2, 0, 12, 10}}}};
  EXPECT_EQ(Match(scene)[1].label, 1);
  EXPECT_EQ(Match(scene, {.as_yolov5 = true})[1].label, Verdict::kNoLabel);
}

TEST(Evaluator, CountsDuplicatesAndWrongClassesAsFalse) {
  const Metrics metrics =
      Of({{Place(0), 0.9F, 0}, {Place(0), 0.8F, 0}, {Place(1), 0.7F, 1}, {Place(2), 0.1F, 0}},
         Row(4))
          .Summarize(0.25F);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.Precision(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.Recall(), 1.0 / 4);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.FalseDetectionRate(), 2.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.LeakRate(), 3.0 / 4);
  EXPECT_DOUBLE_EQ(metrics.by_class[0].counts.Precision(), 1.0 / 2);
  EXPECT_EQ(metrics.overall.ap, metrics.by_class[0].ap);  // class 1 has no labels
}

TEST(Evaluator, ALooseBoxCountsOnlyAtLowThresholds) {
  EXPECT_DOUBLE_EQ(Of({{{0, 0, 10, 7.2F}, 0.9F, 0}}, Row(1)).Summarize(0.25F).overall.ap, 0.5);
}

TEST(Evaluator, TheBestConfidenceLiesInTheGap) {
  EXPECT_EQ(Of({{Place(7), 0.3F, 0}}, Row(2)).ChooseConfidence(), std::nullopt);
  EXPECT_THAT(Of({{Place(0), 0.9F, 0}, {Place(1), 0.5F, 0}, {Place(7), 0.3F, 0}}, Row(2))
                  .ChooseConfidence(),
              testing::Optional(testing::FloatEq(0.4F)));
}

TEST(Evaluator, ARequiredPrecisionTakesTheBestRecallThatHasIt) {
  // Precision falls to 1/2, 2/3, 3/4, 3/5 and 4/6.
  const Evaluator evaluator = Of({{Place(9), 0.9F, 0},
                                  {Place(0), 0.8F, 0},
                                  {Place(1), 0.7F, 0},
                                  {Place(2), 0.6F, 0},
                                  {Place(8), 0.5F, 0},
                                  {Place(3), 0.4F, 0},
                                  {Place(7), 0.2F, 0}},
                                 Row(4));
  EXPECT_FLOAT_EQ(evaluator.ChooseConfidence(0.6).value(), 0.3F);
  EXPECT_FLOAT_EQ(evaluator.ChooseConfidence(0.75).value(), 0.55F);
  EXPECT_FLOAT_EQ(evaluator.ChooseConfidence(0.99).value(), 0.55F);  // the nearest
  const Counts at_half = evaluator.Sweep(10)[5];
  EXPECT_EQ(std::pair(at_half.detections, at_half.correct), std::pair(5L, 3L));
}

std::vector<Scene> RandomScenes(int count) {
  Random random{1};
  std::vector<Scene> scenes(count);
  for (Scene& scene : scenes) {
    scene.labels = Row(random.Between(1, 9));
    for (const Label& label : scene.labels)
      scene.fruits.push_back({label.box.Shifted(random.Uniform(0, 5), 0), random.Uniform(0, 1), 0});
    std::ranges::sort(scene.fruits, std::greater(), &Fruit::score);
  }
  return scenes;
}

TEST(Evaluator, RepeatsCountAsCopiesOfTheScenes) {
  const std::vector<Scene> scenes = RandomScenes(6);
  const std::vector<int> repeats{2, 0, 1, 3, 0, 1};
  std::vector<Scene> copies;
  for (size_t index = 0; index < scenes.size(); ++index)
    copies.insert(copies.end(), repeats[index], scenes[index]);
  const Accuracy weighted = Evaluator(scenes, 1).Summarize(0.3F, repeats).overall;
  const Accuracy copied = Evaluator(copies, 1).Summarize(0.3F).overall;
  EXPECT_GT(copied.ap, 0.05);
  for (const Figure& figure : kFigures)
    EXPECT_DOUBLE_EQ(figure.of(weighted), figure.of(copied)) << figure.key;
}

TEST(Bootstrap, GivesTheBinomialIntervalAndWidensItForTiles) {
  std::vector<Scene> scenes(400, {{}, Row(1)});
  std::vector<std::vector<int>> alone;
  std::vector<std::vector<int>> fours(100);
  for (int index = 0; index < 400; ++index) {
    if (index < 200) scenes[index].fruits = {{Place(0), 0.9F, 0}};
    alone.push_back({index});
    fours[index / 4].push_back(index);
  }
  const auto recall = [&](const std::vector<std::vector<int>>& groups) {
    return IntervalOf(Bootstrap(Evaluator(scenes, 1), 0.5F, groups, 2000, 2)[1]);
  };
  EXPECT_NEAR(recall(alone).low, 0.5 - 1.96 * 0.025, 0.006);
  EXPECT_NEAR(recall(alone).high, 0.5 + 1.96 * 0.025, 0.006);
  EXPECT_NEAR(recall(fours).high, 0.5 + 1.96 * 0.05, 0.012);
}

}  // namespace
}  // namespace pomona
