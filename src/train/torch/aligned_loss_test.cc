#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_svdvals.h>
#include <ATen/ops/randn.h>

#include "detect/decode.h"
#include "model/architecture.h"
#include "testing/testing.h"
#include "train/torch/loss.h"
#include "train/torch/muon.h"
#include "train/torch/tensors.h"

namespace pomona {
namespace {

const cv::Size kPicture(320, 256);

class AlignedLoss : public testing::Test {
 protected:
  AlignedLoss() {
    for (const HeadLevel& level : head_) {
      outputs_.push_back(
          NewMaps({1, 7, kPicture.height / level.stride, kPicture.width / level.stride}).zero_());
      outputs_.back().select(1, kFieldObjectness).fill_(-6);
      outputs_.back().set_requires_grad(true);
    }
  }

  at::Tensor Loss(const std::vector<Label>& labels, bool few_shapes = false) const {
    return ComputeLoss(outputs_, MakeTargets({&labels, 1}, head_, kPicture, few_shapes), head_,
                       {.box_loss = "ciou"});
  }

  std::vector<HeadLevel> head_ = BuildModel(ParseArchitecture("pomona-n"), {"a", "b"}).graph.head;
  std::vector<at::Tensor> outputs_;
};

TEST_F(AlignedLoss, IsLeastWhereTheDecoderGivesTheLabels) {
  // Smaller than a cell, of the usual size, and over half the picture.
  const std::vector<Label> labels{
      {{13, 14, 19, 20}, 0}, {{40, 30, 85, 70}, 1}, {{95, 20, 315, 250}, 0}};
  for (int step = 0; step < 150; ++step) {
    Loss(labels).sum().backward();
    for (const at::Tensor& output : outputs_) {
      output.detach().sub_(output.grad().sign(), 0.2 * std::pow(0.98, step));
      output.grad().zero_();
    }
  }
  std::vector<FeatureMap> maps;
  for (const at::Tensor& output : outputs_)
    maps.push_back({{7, static_cast<int>(output.size(2)), static_cast<int>(output.size(3))},
                    PixelsOf(output.detach())});
  const std::vector<Fruit> fruits = DecodeHeads(maps, head_, 0.5F);
  const auto agree = [](const Fruit& fruit, const Label& label) {
    return Iou(fruit.box, label.box) > 0.8F && fruit.class_id == label.class_id;
  };
  for (const Label& label : labels)
    EXPECT_TRUE(std::ranges::any_of(fruits, [&](const Fruit& fruit) {
      return agree(fruit, label);
    })) << label.box.x1;
  for (const Fruit& fruit : fruits)
    EXPECT_TRUE(std::ranges::any_of(labels, [&](const Label& label) {
      return agree(fruit, label);
    })) << fruit.box.x1;
}

TEST_F(AlignedLoss, IsFiniteForOddLabelsAndUnchangedByPadding) {
  const Label twice{{10, 10, 40, 40}, 1};
  for (const std::vector<Label>& labels :
       {std::vector<Label>{}, {twice, twice, {{5, 5, 5, 5}, 0}, {{0, 0, 320, 3}, 0}}}) {
    const at::Tensor loss = Loss(labels);
    loss.sum().backward();
    EXPECT_TRUE(std::isfinite((loss.sum() + outputs_[0].grad().sum()).item().toDouble()));
    EXPECT_TRUE(loss.allclose(Loss(labels, /*few_shapes=*/true)));
  }
}

TEST(Muon, EvensOutSingularValuesAndKeepsTheWeightsNorm) {
  at::Tensor matrix = at::randn({16, 72});
  matrix[0].mul_(30);
  for (const at::Tensor& either : {matrix, matrix.t()}) {
    const at::Tensor values = at::linalg_svdvals(Orthogonalized(either));
    EXPECT_GT(values.min().item().toFloat(), 0.6);
    EXPECT_LT(values.max().item().toFloat(), 1.25);
  }
  const at::Tensor weight = NewMaps({16, 8, 3, 3}).normal_();
  const at::Tensor before = weight.clone();
  const at::Tensor rate = weight.new_full({}, 0.1);
  TurnWeight(weight, NewMaps({16, 8, 3, 3}).zero_(), rate);
  EXPECT_TRUE(weight.allclose(before));
  TurnWeight(weight, NewMaps({16, 8, 3, 3}).normal_(), rate);
  EXPECT_NEAR((weight.norm() / before.norm()).item().toFloat(), 1, 1e-5);
  EXPECT_NEAR(((weight - before).norm() / before.norm()).item().toFloat(), 0.1, 0.005);
}

}  // namespace
}  // namespace pomona
