#include "model/model_file.h"

#include <limits>

#include "core/random.h"
#include "testing/models.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

std::string DecodeError(std::string_view bytes) {
  return ErrorOf([&] { DecodeModelFile(bytes); });
}

TEST(ModelFile, KeepsEverything) {
  Model model = ScrambledModel("persimmon-n+cbt");
  model.class_names = {"成熟", "it's \"green\""};
  model.input_size = 320;
  model.confidence = 0.123F;
  const TensorFile extras{{{"extra", {{2}, {1, 2}}}}, {{"note", "text"}}};
  const ModelFile file = DecodeModelFile(EncodeModelFile(model, extras));
  EXPECT_TRUE(file.model == model);
  EXPECT_EQ(file.extras.tensors, extras.tensors);
  EXPECT_EQ(file.extras.metadata, extras.metadata);
}

TEST(ModelFile, DamageIsRefusedOrChangesNothing) {
  const Model model = ScrambledModel("yolov5-n");
  const std::string bytes = EncodeModelFile(model);
  EXPECT_THAT(DecodeError(bytes.substr(0, bytes.size() - 1)), HasSubstr("cut short"));
  EXPECT_THAT(DecodeError(bytes.substr(0, 100)), HasSubstr("cut short"));
  EXPECT_THAT(DecodeError(""), HasSubstr("not a model"));
  EXPECT_THAT(DecodeError(EncodeSafetensors({model.weights, {}})), HasSubstr("not a Pomona model"));
  Random random{1};
  for (int trial = 0; trial < 100; ++trial) {
    std::string damaged = bytes;
    const int reach =
        trial % 4 == 0 ? static_cast<int>(bytes.size()) - 1 : 50'000;  // mostly the header
    char& victim = damaged[random.Between(0, reach)];
    victim = static_cast<char>(victim ^ 1 << random.Between(0, 7));
    EXPECT_TRUE(DecodeError(damaged) != "no error" || DecodeModelFile(damaged).model == model);
  }
}

TEST(ModelFile, ANewerFormatIsRefusedAsSuch) {
  TensorFile file = DecodeSafetensors(EncodeModelFile(ScrambledModel("yolov5-n")));
  file.metadata["pomona_format"] = std::to_string(kFormatVersion + 1);
  EXPECT_THAT(DecodeError(EncodeSafetensors(file)), HasSubstr("update Pomona"));
}

TEST(Model, ValidationFindsWhatWouldCrashAnExecutor) {
  const Model sound = ScrambledModel("cfruit-n");
  const auto error_after = [&](const std::function<void(Model&)>& damage) {
    Model model = sound;
    damage(model);
    return ErrorOf([&] { Validate(model); });
  };
  EXPECT_THAT(error_after([](Model& m) { m.graph.nodes[5].inputs = {9}; }), HasSubstr("node 5"));
  EXPECT_THAT(error_after([](Model& m) { m.graph.nodes[1].stride = 0; }), HasSubstr("stride"));
  EXPECT_THAT(error_after([](Model& m) { m.graph.head[0].output = 9999; }), HasSubstr("not there"));
  EXPECT_THAT(error_after([](Model& m) { m.class_names.pop_back(); }), HasSubstr("head"));
  EXPECT_THAT(error_after([](Model& m) { m.weights.erase("head.stride8.bias"); }),
              HasSubstr("missing"));
  EXPECT_THAT(error_after([](Model& m) {
                m.weights["head.stride8.bias"].values[0] = std::numeric_limits<float>::infinity();
              }),
              HasSubstr("not finite"));
}

TEST(ModelFile, RefusesNumbersThatFitNoInteger) {
  EXPECT_THAT(ErrorOf([] { ParseDescription(R"({"nodes": [{"kernel": 6e23}]})"); }),
              testing::HasSubstr("out of range"));
}

}  // namespace
}  // namespace pomona
