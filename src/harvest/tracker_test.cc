#include "pomona/tracker.h"

#include <set>

#include "harvest/mot_file.h"
#include "pomona/opencv.h"
#include "testing/depth_scenes.h"
#include "testing/testing.h"

namespace pomona {
namespace {

const ImageView kFrame{nullptr, 640, 480};

// Fruit of 40 pixels on a flat wall, which a window pans along.
class Wall {
 public:
  Wall() {
    for (int column = 0; column < 60; ++column) {
      for (const float top : {30.F, 260.F}) {
        const Box box = Box::FromCentre(70 * static_cast<float>(column) + random_.Uniform(20, 45),
                                        top + random_.Uniform(0, 180), 40, 40);
        labels_.push_back({box, column % 2});
      }
    }
  }

  // A tenth of the fruit are missed, a tenth misjudged, and those that `hides` names are not seen.
  TrackedFrame Show(float left, const std::function<bool(size_t)>& hides = nullptr,
                    float scale = 1) {
    std::vector<Fruit> fruits;
    for (size_t index = 0; index < labels_.size(); ++index) {
      const Box box = labels_[index].box.Shifted(-left, 0).ClippedTo({0, 0, 640, 480});
      if (box.Width() < 15 || random_.Chance(0.1) || (hides && hides(index))) continue;
      seen_.insert(index);
      fruits.push_back(
          AsDetected({box.Scaled(scale, scale), labels_[index].class_id ^ random_.Chance(0.1)},
                     2 * scale, random_));
    }
    return tracker_.Update(fruits, {nullptr, cvRound(640 * scale), cvRound(480 * scale)});
  }

  void ExpectEachCountedOnce() {
    std::map<int, int64_t> truth;
    for (const size_t index : seen_) ++truth[labels_[index].class_id];
    tracker_.Finish();
    const std::map<int, int64_t> counts = tracker_.Counts();
    // A fruit that is glimpsed once, at an edge, may be missed. None may be counted twice.
    EXPECT_THAT(truth[0] + truth[1] - counts.at(0) - counts.at(1), testing::AnyOf(0, 1));
    EXPECT_NEAR(counts.at(0), truth[0], 2);
  }

 private:
  Random random_{3};
  std::vector<Label> labels_;
  std::set<size_t> seen_;
  Tracker tracker_{0};
};

TEST(Tracker, CountsOnceWhenPanningByMoreThanAFruitsWidth) {
  Wall wall;
  for (int frame = 0; frame < 55; ++frame) wall.Show(60 * static_cast<float>(frame));
  wall.ExpectEachCountedOnce();
}

TEST(Tracker, BridgesFifteenHiddenFrames) {
  for (const size_t every : {1, 3}) {  // all fruit, as by a hand before the lens, or only some
    Wall wall;
    for (int frame = 0; frame < 80; ++frame) {
      wall.Show(8 * static_cast<float>(frame) + (frame > 35 ? 30.F : 0.F),
                [&](size_t fruit) { return frame >= 30 && frame < 45 && fruit % every == 0; });
    }
    wall.ExpectEachCountedOnce();
  }
}

TEST(Tracker, KnowsFruitAgainAfterAReversal) {
  Wall wall;
  for (int frame = 0; frame <= 170; ++frame)
    wall.Show(25 * static_cast<float>(std::max(0, 80 - std::abs(85 - frame))));
  wall.ExpectEachCountedOnce();
}

TEST(Tracker, CarriesOnWhenTheStreamReturnsAtAnotherSize) {
  Wall wall;
  for (int frame = 0; frame < 40; ++frame)
    wall.Show(10 * static_cast<float>(frame), nullptr, frame < 20 ? 1 : 2);
  wall.ExpectEachCountedOnce();
}

TEST(Tracker, FollowsNearAndFarFruitAtTheirOwnSpeeds) {
  const OrchardRow row({.length = 6, .seed = 7});
  Random random{7};
  Tracker tracker(0);
  std::set<int> seen;
  for (int frame = 0; frame < 60; ++frame) {
    const RowPicture picture = row.Render({{1.5F + 0.05F * static_cast<float>(frame), 0, 0}});
    std::vector<Fruit> fruits;
    for (const SeenFruit& fruit : picture.fruits) {
      if (fruit.visible < 0.3F) continue;
      seen.insert(fruit.id);
      fruits.push_back(AsDetected({fruit.label.box}, 1, random));
    }
    tracker.Update(fruits, View(picture.image));
  }
  tracker.Finish();
  const auto truth = static_cast<double>(seen.size());
  EXPECT_NEAR(tracker.Counts().at(0), truth, 0.03 * truth);
}

TEST(Tracker, IgnoresAFlickerAndRecordsAShortGap) {
  const TempFolder folder;
  MotWriter writer(folder / "tracks.txt");
  Tracker tracker(0);
  for (int frame = 0; frame < 4; ++frame) {
    std::vector<Fruit> fruits{{{100, 100, 140, 140}, 0.5F, 1}};
    if (frame == 1) fruits = {{{400, 300, 420, 320}, 0.5F, 0}};
    writer.Add(10 + frame, tracker.Update(fruits, kFrame).settled);
  }
  writer.Finish(tracker.Finish());
  EXPECT_EQ(tracker.Counts(), (std::map<int, int64_t>{{1, 1}}));
  const auto frames = ReadMotDetections(folder / "tracks.txt");
  ASSERT_EQ(frames.size(), 4);
  EXPECT_THAT(frames.at(10), testing::ElementsAre(Fruit{{100, 100, 140, 140}, 0.5F, 1}));
  EXPECT_THAT(frames.at(11), testing::ElementsAre(Fruit{{100, 100, 140, 140}, 0, 1}));
}

TEST(Tracker, FillsAGapOnlyWhereThePixelsShowTheFruit) {
  const std::vector<Fruit> both{{{100, 100, 140, 140}, 0.9F, 0}, {{300, 100, 340, 140}, 0.9F, 0}};
  Image pixels(480, 640, {40, 110, 35});
  const cv::Rect second(300, 100, 40, 40);
  pixels(cv::Rect(100, 100, 40, 40)) = pixels(second) = cv::Vec3b(220, 60, 20);
  Image hidden = pixels.clone();
  hidden(second) = cv::Vec3b(40, 110, 35);
  Tracker tracker(0);
  for (int frame = 0; frame < 3; ++frame) tracker.Update(both, View(pixels));
  tracker.Update({}, View(hidden));
  std::vector<Sighting> filled = tracker.Update(both, View(pixels)).settled;
  std::erase_if(filled, [](const Sighting& sighting) { return sighting.frame != 3; });
  ASSERT_EQ(filled.size(), 1);
  EXPECT_NEAR(filled[0].fruit.box.x1, 100, 1);
}

TEST(Tracker, CountsNoPartOfAFruitAsAnother) {
  const std::vector<Fruit> fruits{{{100, 100, 140, 140}, 0.9F, 0},
                                  {{120, 100, 142, 125}, 0.5F, 0},
                                  {{130, 100, 170, 140}, 0.5F, 1}};
  Tracker tracker(/*confidence=*/0.4F);
  for (int frame = 0; frame < 9; ++frame)
    EXPECT_EQ(tracker.Update(fruits, kFrame).fruits.at(1).id, 0);
  EXPECT_EQ(tracker.Counts(), (std::map<int, int64_t>{{0, 1}, {1, 1}}));
}

TEST(Tracker, JudgesAFruitByAllItsScores) {
  const TempFolder folder;
  MotWriter writer(folder / "tracks.txt");
  Tracker tracker(/*confidence=*/0.5F);
  for (int frame = 0; frame < 100; ++frame) {
    const std::vector<Fruit> fruits{{{100, 100, 140, 140}, frame % 5 == 0 ? 0.6F : 0.2F, 0},
                                    {{300, 100, 340, 140}, frame < 80 ? 0.2F : 0.8F, 1}};
    writer.Add(frame, tracker.Update(fruits, kFrame).settled);
  }
  EXPECT_EQ(tracker.Counts(), (std::map<int, int64_t>{{1, 1}}));
}

}  // namespace
}  // namespace pomona
