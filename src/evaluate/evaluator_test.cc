#include "evaluate/evaluator.h"

#include "testing/testing.h"

namespace pomona {
namespace {

Box Place(int index) { return Box{0, 0, 10, 10}.Shifted(static_cast<float>(20 * index), 0); }

std::vector<Label> Row(int count) {
  std::vector<Label> labels(count);
  for (int index = 0; index < count; ++index) labels[index].box = Place(index);
  return labels;
}

TEST(Evaluator, PerfectDetectionsOf150FruitScoreOne) {
  std::vector<Fruit> fruits;
  for (const Label& label : Row(150)) fruits.push_back({label.box, 0.9F, 0});
  Evaluator evaluator(1);
  evaluator.Add(fruits, Row(150));
  const Accuracy accuracy = evaluator.Summarize(0.25F).overall;
  EXPECT_DOUBLE_EQ(accuracy.ap, 1);
  EXPECT_EQ(accuracy.counts.F1(), 1);
}

TEST(Evaluator, OneOfTenFruitScoresAsInCoco) {
  Evaluator evaluator(1);
  evaluator.Add(std::vector<Fruit>{{Place(0), 0.9F, 0}}, Row(10));
  EXPECT_DOUBLE_EQ(evaluator.Summarize(0.25F).overall.ap50, 11.0 / 101);
}

TEST(Evaluator, CountsDuplicatesAndWrongClassesAsFalse) {
  Evaluator evaluator(2);
  evaluator.Add(
      std::vector<Fruit>{
          {Place(0), 0.9F, 0}, {Place(0), 0.8F, 0}, {Place(1), 0.7F, 1}, {Place(2), 0.1F, 0}},
      Row(4));
  const Metrics metrics = evaluator.Summarize(0.25F);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.Precision(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.Recall(), 1.0 / 4);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.FalseDetectionRate(), 2.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.counts.LeakRate(), 3.0 / 4);
  EXPECT_DOUBLE_EQ(metrics.by_class[0].counts.Precision(), 1.0 / 2);
  EXPECT_EQ(metrics.overall.ap, metrics.by_class[0].ap);  // class 1 has no labels
}

TEST(Evaluator, ALooseBoxCountsOnlyAtLowThresholds) {
  Evaluator evaluator(1);
  evaluator.Add(std::vector<Fruit>{{{0, 0, 10, 7.2F}, 0.9F, 0}}, Row(1));
  EXPECT_DOUBLE_EQ(evaluator.Summarize(0.25F).overall.ap, 0.5);
}

TEST(Evaluator, TheBestConfidenceLiesInTheGap) {
  Evaluator evaluator(1);
  EXPECT_EQ(evaluator.BestConfidence(0.25F), 0.25F);
  evaluator.Add(std::vector<Fruit>{{Place(0), 0.9F, 0}, {Place(1), 0.5F, 0}, {Place(7), 0.3F, 0}},
                Row(2));
  EXPECT_FLOAT_EQ(evaluator.BestConfidence(0.25F), 0.4F);
}

}  // namespace
}  // namespace pomona
