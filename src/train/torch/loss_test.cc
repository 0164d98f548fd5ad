#include "train/torch/loss.h"

#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include <numbers>

#include "core/random.h"
#include "model/architecture.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using Corners = std::array<double, 4>;

constexpr std::array kKinds{IouKind::kIou, IouKind::kGiou, IouKind::kDiou, IouKind::kCiou,
                            IouKind::kEiou};

at::Tensor RowOf(const Corners& box) {
  return at::tensor(at::ArrayRef(box), at::kDouble).view({1, 4});
}

double LossOf(const Corners& predicted, const Corners& truth, BoxLossForm form) {
  return BoxLoss(RowOf(predicted), RowOf(truth), form).item().toDouble();
}

at::Tensor GradientOf(const Corners& predicted, const Corners& truth, BoxLossForm form) {
  const at::Tensor row = RowOf(predicted).clone().set_requires_grad(true);
  BoxLoss(row, RowOf(truth), form).sum().backward();
  return row.grad()[0];
}

TEST(BoxLoss, MatchesTheWorkedExamples) {
  struct Example {
    Corners predicted;
    Corners truth;
    double power;
    std::array<double, 5> losses;
  };
  for (const Example& example : std::vector<Example>{
           {{0, 0, 4, 2}, {1, 0, 4, 4}, 1, {0.571429, 0.696429, 0.610491, 0.622017, 0.922991}},
           {{0, 0, 4, 2}, {1, 0, 4, 4}, 3, {0.921283, 0.923236, 0.921342, 0.921344, 0.937212}},
           {{0, 0, 2, 1}, {3, 2, 5, 6}, 1, {1.000000, 1.666667, 1.348361, 1.372479, 1.598361}},
           {{0, 0, 2, 1}, {3, 2, 5, 6}, 3, {1.000000, 1.296296, 1.042275, 1.042289, 1.057900}}}) {
    for (size_t kind = 0; kind < kKinds.size(); ++kind) {
      EXPECT_NEAR(LossOf(example.predicted, example.truth, {kKinds[kind], example.power}),
                  example.losses[kind], 1e-6);
    }
  }
}

double Aspect(const Corners& a, const Corners& b) {
  const auto slant = [](const Corners& box) {
    return std::atan((box[2] - box[0]) / (box[3] - box[1]));
  };
  return std::pow(2 / std::numbers::pi * (slant(a) - slant(b)), 2);
}

// CIoU's weight counts as a constant, so its loss is rebuilt with the weight held at `at`.
double LossNear(const Corners& at, const Corners& moved, const Corners& truth, BoxLossForm form) {
  if (form.kind != IouKind::kCiou) return LossOf(moved, truth, form);
  const double weight =
      Aspect(at, truth) / (LossOf(at, truth, {IouKind::kIou, 1}) + Aspect(at, truth));
  return LossOf(moved, truth, {IouKind::kDiou, form.power}) +
         std::pow(weight * Aspect(moved, truth), form.power);
}

TEST(BoxLoss, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  Random random{1};
  const auto any_box = [&]() -> Corners {
    const double x = random.Uniform(0, 3);
    const double y = random.Uniform(0, 3);
    return {x, y, x + random.Uniform(0.5F, 5), y + random.Uniform(0.5F, 5)};
  };
  for (int trial = 0; trial < 300; ++trial) {
    const BoxLossForm form{kKinds[trial % 5], std::array{1.0, 3.0, 1.5}[trial % 3]};
    const Corners predicted = any_box();
    const Corners truth = any_box();
    const at::Tensor gradient = GradientOf(predicted, truth, form);
    for (int corner = 0; corner < 4; ++corner) {
      Corners above = predicted;
      Corners below = predicted;
      above[corner] += kStep;
      below[corner] -= kStep;
      const double rise =
          LossNear(predicted, above, truth, form) - LossNear(predicted, below, truth, form);
      EXPECT_NEAR(gradient[corner].item().toDouble(), rise / (2 * kStep), 1e-6) << trial;
    }
  }
}

TEST(BoxLoss, StaysFiniteOnDegenerateBoxes) {
  const std::vector<Corners> boxes{
      {0, 0, 0, 0}, {1, 1, 1, 3}, {1, 1, 3, 1}, {0, 0, 2, 2}, {90, 90, 91, 91}};
  for (int trial = 0; trial < 375; ++trial) {
    const BoxLossForm form{kKinds[trial / 25 % 5], std::array{1.0, 3.0, 1.5}[trial / 125]};
    const at::Tensor predicted = RowOf(boxes[trial % 5]).to(at::kFloat).set_requires_grad(true);
    const at::Tensor loss =
        BoxLoss(predicted, RowOf(boxes[trial / 5 % 5]).to(at::kFloat), form).sum();
    loss.backward();
    EXPECT_TRUE(std::isfinite(loss.item().toDouble() + predicted.grad().sum().item().toDouble()))
        << trial;
  }
}

class DetectionLossTest : public testing::Test {
 protected:
  DetectionLossTest() {
    for (const int cells : {8, 4, 2})
      outputs_.push_back(at::full({2, 21, cells, cells}, 0.F).set_requires_grad(true));
  }

  // Also leaves the gradients of the batch's sum in `outputs_`.
  Losses LossesOf(const std::vector<std::vector<Label>>& labels, const std::string& box_loss,
                  bool padded = false) {
    const std::vector<HeadLevel>& head = model_.graph.head;
    const at::Tensor losses = ComputeLoss(outputs_, MakeTargets(labels, head, {64, 64}, padded),
                                          head, {.box_loss = box_loss, .class_gain = 0});
    losses.sum().mul(2).backward();
    return ToLosses(losses);
  }

  Model model_ = BuildModel(ParseArchitecture("yolov5-n"), {"unripe", "ripe"});
  std::vector<at::Tensor> outputs_;
};

TEST_F(DetectionLossTest, ABatchWithNoFruitTrainsOnlyObjectness) {
  const Losses loss = LossesOf(std::vector<std::vector<Label>>(2), "ciou");
  EXPECT_EQ(loss.box + loss.classes, 0);
  EXPECT_NEAR(loss.objectness, 0.01 * (4 + 1 + 0.4) * std::numbers::ln2, 1e-7);
  EXPECT_EQ(outputs_[0].grad().count_nonzero().item().toLong(), 2 * 3 * 8 * 8);
}

// Zero logits predict each anchor's own size at its cell's centre.
TEST_F(DetectionLossTest, AMatchHasTheValuesWorkedByHand) {
  const std::vector<std::vector<Label>> labels{
      {}, {{Box::FromCentre(20, 44, 5, 6.5F), 1}}};  // half of 10 x 13
  const Losses loss = LossesOf(labels, "iou");
  EXPECT_NEAR(loss.box, 0.05 * 0.75, 1e-6);
  EXPECT_NEAR(loss.classes, 0.5 * 2 / 80 * std::numbers::ln2, 1e-7);
  const auto gradient = [&](int field) {
    return outputs_[0].grad()[1][field][5][2].item().toDouble();
  };
  EXPECT_NEAR(gradient(kFieldObjectness), 2 * 0.01 * 4 * (0.5 - 0.25) / (2 * 3 * 8 * 8), 1e-9);
  EXPECT_GT(gradient(kFieldWidth), 0);
  EXPECT_GT(gradient(kFieldClasses), 0);
  EXPECT_LT(gradient(kFieldClasses + 1), 0);
}

TEST_F(DetectionLossTest, PaddingForTheGpuChangesNothing) {
  const std::vector<std::vector<Label>> labels{{{{0, 0, 9, 9}, 0}}, {{{10, 20, 50, 55}, 1}}};
  const Losses exact = LossesOf(labels, "ciou");
  const at::Tensor gradient = std::exchange(outputs_[0].mutable_grad(), {});
  EXPECT_NEAR(LossesOf(labels, "ciou", /*padded=*/true).Total(), exact.Total(), 1e-7);
  EXPECT_TRUE(outputs_[0].grad().allclose(gradient));
}

}  // namespace
}  // namespace pomona
