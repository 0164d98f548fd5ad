#include "model/architecture.h"

#include "model/fold.h"
#include "model/shapes.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

Model Build(std::string_view name, int classes) {
  return BuildModel(ParseArchitecture(name), std::vector<std::string>(classes, "fruit"));
}

TEST(Architecture, SizesAreThoseOfThePapers) {
  struct Row {
    const char* name;
    int classes;
    int64_t parameters;
    double gigaflops;
  };
  for (const Row& row :
       std::vector<Row>{{"yolov5-n", 80, 1'872'157, 4.47},
                        {"yolov5-s", 80, 7'235'389, 16.43},
                        {"yolov5-m", 80, 21'190'557, 48.87},
                        {"yolov5-n", 1, 1'765'270, 4.13},
                        {"yolov5-s", 1, 7'022'326, 15.75},
                        {"yolov5-m", 1, 20'871'318, 47.85},
                        {"cfruit-s", 1, 6'002'302, 15.06},
                        {"yolov5-s+focus+spp+v5-backbone", 2, 7'066'239, 16.29},
                        {"persimmon-s+no-cfp+no-small-target", 2, 7'110'151, 16.29},
                        {"persimmon-s+no-cfp", 2, 7'254'236, 19.04},
                        {"persimmon-s", 2, 11'476'124, 22.37}}) {
    const Graph graph = Build(row.name, row.classes).graph;
    EXPECT_EQ(CountParameters(graph), row.parameters) << row.name;
    EXPECT_NEAR(CountGigaflops(graph, 640, 640), row.gigaflops, 0.006) << row.name;
  }
}

TEST(Architecture, LayersHaveThePapersNumbers) {
  const auto numbers = [](const Graph& graph, std::string_view kind) {
    std::vector<int> found;
    for (int index = 0; index < std::ssize(graph.layers); ++index) {
      if (graph.layers[index].kind == kind) found.push_back(index);
    }
    return found;
  };
  const Graph cfruit = Build("cfruit-n", 1).graph;
  EXPECT_EQ(numbers(cfruit, "CBT"), (std::vector{8, 26}));
  EXPECT_EQ(numbers(cfruit, "CBAM"), (std::vector{14, 19, 23, 27}));
  const Graph persimmon = Build("persimmon-n", 2).graph;
  EXPECT_EQ(numbers(persimmon, "CBAM"), (std::vector{3, 6, 9, 13}));
  EXPECT_EQ(numbers(persimmon, "EVC"), std::vector{15});
  EXPECT_EQ(persimmon.nodes[persimmon.layers[34].output].inputs[1], persimmon.layers[14].output);
}

TEST(Architecture, EveryCombinationOfSwitchesIsValid) {
  const std::vector<std::string> switches{"focus",     "spp",           "v5-backbone",  "cbt",
                                          "neck-cbam", "backbone-cbam", "small-target", "cfp"};
  for (int mask = 0; mask < 1 << switches.size(); ++mask) {
    std::string name = "yolov5-n";
    for (size_t bit = 0; bit < switches.size(); ++bit) {
      if ((mask >> bit & 1) != 0) name += "+" + switches[bit];
    }
    const Model model = Build(name, 1);
    EXPECT_EQ(model.architecture, name);
    EXPECT_EQ(ErrorOf([&] { Validate(model); }), "no error") << name;
  }
}

TEST(Architecture, WrongNamesAreExplained) {
  for (const char* name : {"", "yolov5", "yolov5-", "yolov5-x", "yolov5-nn", "yolov8-n"}) {
    EXPECT_THAT(ErrorOf([&] { ParseArchitecture(name); }), HasSubstr("unknown architecture"))
        << name;
  }
  EXPECT_THAT(ErrorOf([] { ParseArchitecture("cfruit-s+cbam"); }), HasSubstr("+neck-cbam"));
}

TEST(Architecture, VariantsStartAlikeWhereTheyAreAlike) {
  const std::string name = "pan.stride16.csp.cv3.conv.weight";
  EXPECT_EQ(Build("yolov5-n", 1).weights.at(name), Build("cfruit-n", 1).weights.at(name));
  EXPECT_NE(Build("yolov5-n", 1).weights.at(name),
            BuildModel(ParseArchitecture("yolov5-n"), {"a"}, 1).weights.at(name));
}

TEST(Fold, RemovesOneParameterForEachNormalisedChannel) {
  const Model model = Build("yolov5-s", 1);
  const Model folded = FoldForInference(model);
  Validate(folded);
  EXPECT_EQ(CountParameters(model.graph) - CountParameters(folded.graph), 9504);
}

}  // namespace
}  // namespace pomona
