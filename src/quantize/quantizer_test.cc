#include "quantize/quantizer.h"

#include "dataset/orchard.h"
#include "engine/engine.h"
#include "model/model_file.h"
#include "testing/models.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

const std::vector<Image>& Pictures() {
  static const std::vector<Image> kPictures{RenderOrchard({128, 128}, 1).image,
                                            RenderOrchard({128, 128}, 2).image};
  return kPictures;
}

const Model& Original() {
  static const Model kModel = ScrambledModel("persimmon-n+cbt+neck-cbam");
  return kModel;
}

const Model& Quantized() {
  static const Model kModel = Quantizer(Original(), Pictures(), /*threads=*/2).Quantize();
  return kModel;
}

Tensor CoarsestHead(const Model& model, const Kernels& kernels, int threads) {
  return ToTensor(Engine(model, {kernels}).MakeRunner(threads)->Run(Pictures()[0]).back());
}

TEST(Quantizer, EveryBlockStaysCloseToItsFloatsOnEveryInstructionSet) {
  const Engine floats(Original(), {.keep_layers = true});
  const auto float_runner = floats.MakeRunner(1);
  const std::span<const FeatureMap> expected = float_runner->Run(Pictures()[0]);
  for (const Kernels& kernels : SupportedKernels()) {
    const Engine bytes(Quantized(), {kernels, /*keep_layers=*/true});
    const auto runner = bytes.MakeRunner(2);
    const std::span<const FeatureMap> actual = runner->Run(Pictures()[0]);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t layer = 0; layer < actual.size(); ++layer) {
      EXPECT_LT(RelativeError(ToTensor(actual[layer]), ToTensor(expected[layer])), 0.1)
          << kernels.name << ", layer " << layer;
    }
  }
}

TEST(Quantizer, NearlyAllOfTheWorkIsInBytes) {
  const Graph& graph = Quantized().graph;
  const std::vector<Shape> shapes = InferShapes(graph, 640, 640);
  double in_bytes = 0;
  for (int node = 0; node < std::ssize(shapes); ++node) {
    if (graph.nodes[node].op == Op::kByteConv) in_bytes += CountGigaflops(graph, shapes, node);
  }
  EXPECT_GT(in_bytes, 0.97 * CountGigaflops(Original().graph, 640, 640));
}

TEST(Quantizer, ThreadsChangeNoResult) {
  const Tensor expected = CoarsestHead(Quantized(), FindKernels(), 1);
  for (const int threads : {2, 3, 7})
    EXPECT_EQ(CoarsestHead(Quantized(), FindKernels(), threads), expected);
}

TEST(Quantizer, ItsFileIsSmallAndReadsBackWhole) {
  const std::string bytes = EncodeModelFile(Quantized());
  EXPECT_LT(bytes.size(), EncodeModelFile(Original()).size() / 3);
  EXPECT_TRUE(DecodeModelFile(bytes).model == Quantized());
  EXPECT_EQ(DecodeSafetensors(bytes).metadata.at("pomona_format"), "2");
  EXPECT_EQ(DecodeSafetensors(EncodeModelFile(Original())).metadata.at("pomona_format"), "1");
}

TEST(Quantizer, AModelThatCouldOverflowOrMixesTypesIsRefused) {
  const auto error_after = [](const auto& change) {
    Model model = Quantized();
    change(model, *std::ranges::find(model.graph.nodes, Op::kByteConv, &Node::op));
    return ErrorOf([&] { Validate(model); });
  };
  EXPECT_THAT(error_after([](Model& model, Node& conv) {
                model.weights[conv.name + ".weight"].values[0] = 65;
              }),
              HasSubstr("from -64 to 64"));
  EXPECT_THAT(error_after([](Model& model, Node& conv) {
                model.graph.nodes[conv.inputs[0]].bytes = false;
              }),
              HasSubstr("wrong type"));
  EXPECT_THAT(ErrorOf([] { Quantizer(Quantized(), Pictures(), 1); }), HasSubstr("float model"));
}

}  // namespace
}  // namespace pomona
