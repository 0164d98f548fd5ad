#include "detect/nms.h"

#include "core/random.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Nms, MatchesTheNaiveOne) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random{seed};
    std::vector<Fruit> candidates(static_cast<size_t>(seed) * seed * 4);
    for (Fruit& fruit : candidates) {
      const float side = std::exp(random.Uniform(1, 5.5F));
      fruit = {Box::FromCentre(random.Uniform(0, 640), random.Uniform(0, 200), side,
                               side * random.Uniform(0.5F, 2)),
               random.Uniform(0, 1), random.Between(0, 1)};
    }
    const float max_iou = random.Uniform(0, 0.8F);
    const std::vector<Fruit> kept = SuppressOverlaps(candidates, max_iou);

    std::ranges::stable_sort(candidates, std::greater(), &Fruit::score);
    std::vector<Fruit> expected;
    for (const Fruit& fruit : candidates) {
      const auto covers = [&](const Fruit& other) { return Iou(fruit.box, other.box) > max_iou; };
      if (std::ranges::none_of(expected, covers)) expected.push_back(fruit);
    }
    EXPECT_EQ(kept, expected) << seed;
  }
}

TEST(Nms, KeepsEveryOneOf1200Fruit) {
  std::vector<Fruit> candidates;
  for (int index = 0; index < 1200; ++index) {
    const auto [row, column] = std::div(index, 40);
    const Box box =
        Box{0, 0, 20, 20}.Shifted(static_cast<float>(column * 20), static_cast<float>(row * 20));
    candidates.insert(candidates.end(), {{box, 0.9F, 0}, {box.Shifted(1, 1), 0.8F, 0}});
  }
  EXPECT_EQ(SuppressOverlaps(candidates, 0.45F).size(), 1200);
}

TEST(Nms, MergingAveragesByScoreAndLeavesOutTheWeakest) {
  const std::vector<Fruit> merged = MergeOverlaps({{{14, 10, 54, 50}, 0.25F, 0},
                                                   {{10, 10, 50, 50}, 0.75F, 1},
                                                   {{10, 15, 50, 55}, 0.04F, 0},
                                                   {{90, 0, 99, 9}, 0.5F, 0}},
                                                  0.6F);
  EXPECT_THAT(merged, testing::ElementsAre(Fruit{{11, 10, 51, 50}, 0.75F, 1},
                                           Fruit{{90, 0, 99, 9}, 0.5F, 0}));
}

TEST(Nms, RipeAndUnripeAtOnceIsOneFruit) {
  const Fruit ripe{{10, 10, 50, 50}, 0.6F, 1};
  EXPECT_THAT(SuppressOverlaps({{{11, 10, 50, 51}, 0.55F, 0}, ripe}, 0.45F),
              testing::ElementsAre(ripe));
}

}  // namespace
}  // namespace pomona
