#include "model/transfer.h"

#include "dataset/orchard.h"
#include "engine/engine.h"
#include "model/architecture.h"
#include "model/focus.h"
#include "testing/models.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Transfer, InsertedBlocksCostNoPretrainedWeight) {
  const Model source = ScrambledModel("yolov5-n");
  Model target =
      BuildModel(ParseArchitecture("yolov5-n+neck-cbam+backbone-cbam+cfp"), source.class_names);
  const TransferSummary summary = TransferWeights(source, target);
  EXPECT_EQ(summary.tensors, source.weights.size());
  EXPECT_GT(summary.total_tensors, summary.tensors);
  for (const auto& [name, tensor] : source.weights)
    EXPECT_EQ(target.weights.at(name), tensor) << name;
}

TEST(Transfer, TheStemCrossesToFocusAndBack) {
  const Model source = ScrambledModel("yolov5-n");
  Model focus = BuildModel(ParseArchitecture("persimmon-n"), {"fruit"});
  Model plain = BuildModel(ParseArchitecture("cfruit-n"), {"fruit"});
  TransferWeights(source, focus);
  TransferWeights(focus, plain);
  const std::string stem = "backbone.stem.conv.weight";
  EXPECT_EQ(ConvWeightFromFocus(focus.weights.at(stem)), source.weights.at(stem));
  EXPECT_EQ(plain.weights.at(stem), source.weights.at(stem));
}

TEST(Transfer, HeadRowsGoByMeaning) {
  const Model source = ScrambledModel("yolov5-n");  // unripe, ripe
  const Model fresh = BuildModel(ParseArchitecture("yolov5-n"), {"ripe", "rotten", "unripe"});
  Model target = fresh;
  TransferWeights(source, target);
  const auto bias = [](const Model& model, int field) {  // of the second anchor
    return model.weights.at("head.stride8.bias").values[kFieldClasses + model.ClassCount() + field];
  };
  EXPECT_EQ(bias(target, kFieldObjectness), bias(source, kFieldObjectness));
  EXPECT_EQ(bias(target, kFieldClasses), bias(source, kFieldClasses + 1));
  EXPECT_EQ(bias(target, kFieldClasses + 1), bias(fresh, kFieldClasses + 1));

  Model lone = BuildModel(ParseArchitecture("yolov5-n"), {"ripe"});
  TransferWeights(source, lone);
  EXPECT_GT(bias(lone, kFieldClasses), 10);
}

TEST(Transfer, SizeNWidenedToSComputesTheSame) {
  const Model narrow = ScrambledModel("persimmon-n+no-cfp");
  Model wide = BuildModel(ParseArchitecture("persimmon-s+no-cfp"), narrow.class_names);
  TransferWeights(narrow, wide);
  const auto output = [](const Model& model) {
    return ToTensor(Engine(model).MakeRunner(1)->Run(RenderOrchard({64, 64}, 1).image)[0]);
  };
  EXPECT_LT(RelativeError(output(wide), output(narrow)), 1e-3);
  const std::vector<float>& twins = wide.weights.at("backbone.pool.cv1.conv.weight").values;
  EXPECT_NE(twins[0], twins[1]);
}

TEST(Transfer, AnotherSizeIsRefused) {
  Model target = BuildModel(ParseArchitecture("cfruit-m"), {"fruit"});
  EXPECT_THAT(ErrorOf([&] { TransferWeights(ScrambledModel("yolov5-n"), target); }),
              testing::HasSubstr("same size"));
}

}  // namespace
}  // namespace pomona
