#include "train/options.h"

#include "testing/testing.h"
#include "train/schedule.h"

namespace pomona {
namespace {

using testing::HasSubstr;

TrainOptions With(Settings settings) {
  settings["data"] = "data.yaml";
  return OptionsFrom(settings);
}

TEST(Options, GivenValuesOverrideTheRecipe) {
  const TrainOptions options =
      With({{"recipe", "persimmon"}, {"epochs", "7"}, {"autoanchor", "false"}});
  EXPECT_EQ(options.arch, "persimmon-s");
  EXPECT_EQ(options.batch, 4);
  EXPECT_EQ(options.epochs, 7);
  EXPECT_FALSE(options.autoanchor);
  EXPECT_EQ(SettingsOf(OptionsFrom(SettingsOf(options))), SettingsOf(options));
  EXPECT_EQ(With({{"recipe", "cfruit"}}).epochs, 150);
  EXPECT_EQ(With({{"epochs", "010"}}).epochs, 10);
}

TEST(Options, AWrongValueIsNamed) {
  for (const auto& wrong : Settings{{"epochs", "0"},
                                    {"batch", "1.5"},
                                    {"lr", "nan"},
                                    {"imgsz", "100"},
                                    {"mosaic", "2"},
                                    {"schedule", "step"},
                                    {"box-loss", "alpha"},
                                    {"device", "tpu"}}) {
    EXPECT_THAT(ErrorOf([&] { With({wrong}); }), HasSubstr("--" + wrong.first));
  }
}

TEST(Options, EachFamilyHasItsPapersLoss) {
  EXPECT_EQ(ParseBoxLoss(DefaultBoxLoss("cfruit-n+no-cbt"), 3).kind, IouKind::kEiou);
  EXPECT_EQ(ParseBoxLoss(DefaultBoxLoss("yolov5-s"), 3).power, 1);
  EXPECT_EQ(ParseBoxLoss(DefaultBoxLoss("persimmon-s"), 3).power, 3);
}

StepSettings At(const TrainOptions& options, int batches_per_epoch, int batch) {
  return SettingsAt(options, options.batch > 0 ? options.batch : 8,
                    {batch, batches_per_epoch, 1.0 * batch / batches_per_epoch / options.epochs});
}

TEST(Schedule, FollowsYolov5) {
  const TrainOptions options = With({{"recipe", "yolov5"}, {"epochs", "100"}});
  const StepSettings first = At(options, 20, 0);
  EXPECT_EQ(first.rate, 0);
  EXPECT_EQ(first.bias_rate, 0.1);
  EXPECT_EQ(first.momentum, 0.8);
  EXPECT_EQ(first.batches_to_sum, 1);
  EXPECT_DOUBLE_EQ(At(options, 20, 50).rate, 0.5 * 0.01 * (0.98 * 0.99 + 0.01));
  const StepSettings middle = At(options, 20, 1000);
  EXPECT_DOUBLE_EQ(middle.rate, 0.01 * 0.505);
  EXPECT_DOUBLE_EQ(middle.bias_rate, middle.rate);
  EXPECT_EQ(middle.batches_to_sum, 4);
  EXPECT_DOUBLE_EQ(middle.weight_decay, 0.0005);
  EXPECT_NEAR(EmaDecay(options, 2000), 0.63206, 1e-5);
  EXPECT_NEAR(At(With({{"recipe", "persimmon"}}), 100, 10'000).rate, 0.01 * (0.2 + 0.8 * 0.75),
              1e-12);
}

TEST(Schedule, TheDefaultScalesToAShortRun) {
  const TrainOptions options = With({{"epochs", "3"}});
  const StepSettings early = At(options, 20, 6);
  EXPECT_DOUBLE_EQ(early.rate, options.lr);
  EXPECT_EQ(early.batches_to_sum, 1);
  EXPECT_EQ(EmaDecay(options, 1), 0);
  EXPECT_NEAR(1 / (1 - EmaDecay(options, 60)), 7, 0.5);  // the steps averaged
}

TEST(Schedule, ATimeBudgetIsUsedUpWhateverThePace) {
  double now = 20;  // a slow start
  double done = 0;
  for (int batch = 0; done < 1; ++batch) {
    const double spent = batch % 50 == 49 ? 6 : (batch < 100 ? 0.5 : 1);  // with validations
    now += spent;
    const double next = AdvanceByTime(done, spent, 300 - now);
    ASSERT_GT(next, done);
    done = next;
    EXPECT_NEAR(done, std::min(1.0, (now - 20) / 280), 1e-9);
  }
  EXPECT_DOUBLE_EQ(SettingsAt(With({{"minutes", "5"}}), 8, {3, 1000, 0.5}).rate, 0.01 * 0.505);
}

}  // namespace
}  // namespace pomona
