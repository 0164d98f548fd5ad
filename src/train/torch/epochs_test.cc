#include "dataset/orchard.h"
#include "interchange/load_model.h"
#include "testing/testing.h"
#include "train/checkpoint.h"
#include "train/train.h"

namespace pomona {
namespace {

using testing::HasSubstr;

class Training : public testing::Test {
 protected:
  Training() {
    options_.data = WriteOrchardDataset(folder_ / "orchard", {{96, 64}, 10, 4});
    options_.weights = "none";
    options_.imgsz = 96;
    options_.crops = false;
    options_.device = "cpu";
    options_.batch = 4;
    options_.epochs = 4;
    options_.threads = 2;
  }

  std::string Content(const fs::path& name) const {
    return ReadFile(folder_ / name, 100 * kMebibyte);
  }

  TempFolder folder_;
  TrainOptions options_;
};

class EitherOptimizer : public Training, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Training, EitherOptimizer, testing::Values("persimmon-n+cbt", "pomona-n"));

TEST_P(EitherOptimizer, AResumedRunEndsWithTheSameFiles) {
  options_.arch = GetParam();
  options_.nominal_batch = 8;
  options_.imgsz = 64;
  options_.photo_size = 96;
  Train(options_, folder_ / "whole");
  // Stopped within the first epoch, and again within the third.
  const auto stop_in = [](int epoch) {
    return TrainObserver{.on_batch = [epoch](const TrainProgress& progress) {
      if (progress.epoch == epoch) throw Error("stop");
    }};
  };
  ASSERT_EQ(ErrorOf([&] { Train(options_, folder_ / "broken", stop_in(1)); }), "stop");
  ASSERT_EQ(ErrorOf([&] { Resume(folder_ / "broken", {}, stop_in(3)); }), "stop");
  ASSERT_EQ(LoadCheckpoint(folder_ / "broken" / kCheckpointName).history.size(), 2);
  EXPECT_EQ(Resume(folder_ / "broken", {}).history.size(), 4);
  for (const std::string name : {kBestModelName, kCheckpointName, "results.csv", "args.yaml"}) {
    EXPECT_TRUE(Content("whole/" + name) == Content("broken/" + name)) << name;
  }
  EXPECT_THAT(ErrorOf([&] { Resume(folder_ / "broken", {{"lr", "1"}}); }),
              HasSubstr("--lr cannot change"));
}

TEST_F(Training, EveryParameterLearns) {
  options_.arch = "persimmon-n+cbt+neck-cbam";
  options_.epochs = 1;
  options_.weight_decay = 0;
  Train(options_, folder_ / "run");
  for (const auto& [name, velocity] : LoadCheckpoint(folder_ / "run" / kCheckpointName).velocity) {
    // A CBAM of a few hidden units may well start with all of them off.
    if (name.contains(".cbam.fc")) continue;
    EXPECT_THAT(velocity.values, testing::Contains(testing::Ne(0))) << name;
  }
}

TEST_F(Training, DivergenceLeavesAGoodCheckpoint) {
  options_.arch = "yolov5-n";
  options_.lr = 10;
  options_.weight_decay = 1;
  options_.clip = 0;
  options_.nominal_batch = 65536;
  options_.warmup_share = 1e-9;
  options_.epochs = 100;
  EXPECT_THAT(ErrorOf([&] { Train(options_, folder_ / "run"); }), HasSubstr("diverged"));
  EXPECT_EQ(LoadModel(folder_ / "run" / kCheckpointName).ClassCount(), 2);
}

TEST_F(Training, StopsOnceItsPatienceIsSpent) {
  options_.arch = "yolov5-n";
  options_.epochs = 200;
  options_.patience = 2;
  const TrainSummary summary = Train(options_, folder_ / "run");
  EXPECT_TRUE(summary.stopped_early);
  EXPECT_EQ(summary.history.size(), BestEpoch(summary.history).epoch + 2);
  EXPECT_EQ(Resume(folder_ / "run", {}).history, summary.history);
}

}  // namespace
}  // namespace pomona
