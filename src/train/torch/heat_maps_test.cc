#include "train/torch/heat_maps.h"

#include <opencv2/core.hpp>

#include "dataset/orchard.h"
#include "testing/models.h"
#include "testing/testing.h"
#include "train/torch/executor.h"

namespace pomona {
namespace {

// Before a head, the gradient is known: the head's own weights at the cell, and zero elsewhere.
TEST(HeatMaps, FollowGradCamsFormulaAndLayerCams) {
  const Model model = ScrambledModel("cfruit-n");
  const Node& head = model.graph.nodes[model.graph.head[0].output];
  const HeadCell logit{.level = 0, .pixel = 29, .channel = 11};
  HeatRequest request{RenderOrchard({96, 64}, 0).image, {logit}, {head.inputs[0]}};
  const Tensor features =
      FromTorch(RunGraph(model.graph, ToTorch(model.weights), StackImages({&request.input, 1}),
                         request.nodes, Mode::kInference)[0]);
  const int channels = static_cast<int>(features.shape[1]);
  const cv::Mat1f by_channel = cv::Mat1f(features.values, true).reshape(1, channels);
  const cv::Mat1f weights = cv::Mat1f(model.weights.at(head.name + ".weight").values, true)
                                .reshape(1, head.channels)
                                .row(logit.channel);

  const cv::Mat1f expected = cv::max(weights * by_channel / by_channel.cols, 0);
  ASSERT_GT(cv::norm(expected), 0);
  const cv::Mat1f heat = HeatMaps(model, request).at(0);
  EXPECT_EQ(heat.size(), cv::Size(12, 8));
  EXPECT_LT(cv::norm(heat.reshape(1, 1), expected, cv::NORM_RELATIVE | cv::NORM_L2), 1e-4);

  request.by_pixel = true;
  const cv::Mat1f local = HeatMaps(model, request).at(0);
  const cv::Mat1f at_cell = cv::max(weights, 0) * by_channel.col(logit.pixel);
  ASSERT_GT(at_cell(0), 0);
  EXPECT_NEAR(local.reshape(1, 1).at<float>(logit.pixel), at_cell(0), 1e-4 * at_cell(0));
  EXPECT_EQ(cv::countNonZero(local), 1);
}

}  // namespace
}  // namespace pomona
