#include "engine/engine.h"

#include "dataset/orchard.h"
#include "engine/memory_plan.h"
#include "model/fold.h"
#include "testing/models.h"
#include "testing/testing.h"

namespace pomona {
namespace {

constexpr std::string_view kEveryBlock = "persimmon-n+cbt+neck-cbam";

std::vector<Tensor> Outputs(Runner& runner, const Image& image) {
  std::vector<Tensor> outputs;
  for (const FeatureMap& map : runner.Run(image)) outputs.push_back(ToTensor(map));
  return outputs;
}

TEST(Engine, ResultsDoNotDependOnThreadsOrOnEarlierRuns) {
  const Engine engine(ScrambledModel(kEveryBlock));
  const Image image = RenderOrchard({224, 160}, 1).image;
  const auto fresh = engine.MakeRunner(1);
  const std::vector<Tensor> expected = Outputs(*fresh, image);
  for (const int threads : {2, 3, 7}) {
    const auto used = engine.MakeRunner(threads);
    used->Run(RenderOrchard({256, 256}, 2).image);
    used->Run(RenderOrchard({32, 32}, 3).image);
    EXPECT_TRUE(Outputs(*used, image) == expected) << threads;
  }
}

TEST(Engine, ReadsAViewWithPaddedRows) {
  const Engine engine(ScrambledModel("yolov5-n"));
  const Image view = RenderOrchard({100, 100}, 1).image(cv::Rect(3, 5, 64, 32));
  const auto runner = engine.MakeRunner(1);
  EXPECT_TRUE(Outputs(*runner, view) == Outputs(*runner, view.clone()));
  EXPECT_THAT(ErrorOf([&] { runner->Run(view.colRange(0, 50)); }),
              testing::HasSubstr("multiple of 32"));
}

TEST(Engine, SharingMemoryChangesNoResult) {
  const Model model = ScrambledModel(kEveryBlock);
  const Image image = RenderOrchard({96, 160}, 1).image;
  const Engine lean(model);
  const Engine keeping(model, {.keep_layers = true});
  const auto lean_runner = lean.MakeRunner(2);
  const auto keeping_runner = keeping.MakeRunner(2);
  const std::vector<Tensor> all = Outputs(*keeping_runner, image);
  EXPECT_TRUE(Outputs(*lean_runner, image) == std::vector(all.end() - 4, all.end()));
}

TEST(MemoryPlan, FusesStepsAndReusesMemory) {
  const Graph graph = FoldForInference(ScrambledModel("yolov5-n")).graph;
  const std::vector<Step> steps = FuseSteps(graph, graph.HeadOutputs());
  const std::vector<Shape> shapes = InferShapes(graph, 640, 640);
  const MemoryPlan plan = PlanMemory(graph, steps, shapes, graph.HeadOutputs(), 16);
  int64_t unshared = 0;
  for (const Step& step : steps) {
    const Node& node = graph.nodes[step.node];
    EXPECT_THAT(node.op,
                testing::AnyOf(Op::kInput, Op::kConv, Op::kConcat, Op::kMaxPool, Op::kUpsample));
    if (node.op == Op::kConcat) {
      EXPECT_EQ(plan.places[node.inputs[0]].offset, plan.places[step.node].offset);
    } else {
      unshared += int64_t{shapes[step.output].Pixels()} * node.channels;
    }
  }
  EXPECT_LT(plan.size, unshared / 4);
}

}  // namespace
}  // namespace pomona
