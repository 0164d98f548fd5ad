#include "curate/split.h"

#include "core/random.h"
#include "testing/testing.h"

namespace pomona {
namespace {

// 500 photos in groups of one to four. One in twenty-five has the rare class 1.
class Assigning : public testing::Test {
 protected:
  Assigning() : samples_(500) {
    Random random{3};
    for (int photo = 0; photo < 500; ++photo) {
      samples_[photo].labels.resize(random.Between(0, 30));
      if (photo % 25 == 0) samples_[photo].labels.push_back({{}, 1});
      if (photo == 0 || groups_.back().size() == 4 || random.Chance(0.5)) groups_.emplace_back();
      groups_.back().push_back(photo);
    }
  }

  std::vector<int> Assign(int seed) const {
    return AssignGroups(samples_, groups_, 2, {.ratio = {80, 10, 10}, .seed = seed});
  }

  std::vector<Sample> samples_;
  std::vector<std::vector<int>> groups_;
};

TEST_F(Assigning, FollowsTheRatioInPhotosAndInEachClass) {
  for (int seed = 0; seed < 5; ++seed) {
    const std::vector<int> splits = Assign(seed);
    std::array<double, 3> photos{};
    std::array<std::array<double, 3>, 2> boxes{};
    for (size_t group = 0; group < groups_.size(); ++group) {
      for (const int photo : groups_[group]) {
        ++photos[splits[group]];
        for (const Label& label : samples_[photo].labels) ++boxes[label.class_id][splits[group]];
      }
    }
    EXPECT_THAT(photos, testing::Pointwise(testing::DoubleNear(1), {400, 50, 50}));
    EXPECT_THAT(boxes[1], testing::ElementsAre(16, 2, 2));
    EXPECT_NEAR(boxes[0][1] / boxes[0][0], 1.0 / 8, 0.005);
  }
}

TEST_F(Assigning, RepeatsWithItsSeedOnly) {
  EXPECT_EQ(Assign(1), Assign(1));
  EXPECT_NE(Assign(1), Assign(2));
}

TEST_F(Assigning, LeavesNoSplitEmpty) {
  groups_.resize(3);
  EXPECT_THAT(Assign(0), testing::UnorderedElementsAre(0, 1, 2));
  groups_.resize(2);
  EXPECT_THAT(ErrorOf([&] { Assign(0); }), testing::HasSubstr("too few for 3 splits"));
}

TEST(ParseRatio, TakesTwoOrThreeShares) {
  EXPECT_THAT(ParseRatio("0.5:0.25:0.25"), testing::ElementsAre(0.5, 0.25, 0.25));
  for (const char* text : {"80", "80/x", "100/0", "1/1/1/1", "nan/1"})
    EXPECT_THROW(ParseRatio(text), UsageError) << text;
}

}  // namespace
}  // namespace pomona
