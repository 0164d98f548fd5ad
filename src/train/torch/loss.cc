#include "train/torch/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/one_hot.h>

#include <array>
#include <numbers>

#include "train/assign.h"

namespace pomona {
namespace {

constexpr double kGuard = 1e-7;  // in denominators

// Each of these is [rows, 2], for x and y.
at::Tensor Low(const at::Tensor& boxes) { return boxes.slice(1, 0, 2); }
at::Tensor High(const at::Tensor& boxes) { return boxes.slice(1, 2, 4); }
at::Tensor Sides(const at::Tensor& boxes) { return High(boxes) - Low(boxes); }

at::Tensor Area(const at::Tensor& sides) { return sides.select(1, 0) * sides.select(1, 1); }
at::Tensor Slant(const at::Tensor& sides) {
  return (sides.select(1, 0) / (sides.select(1, 1) + kGuard)).atan();
}

template <typename Element>
at::Tensor Copy(const std::vector<Element>& list, at::ScalarType type) {
  const auto columns = static_cast<int64_t>(sizeof(Element) / at::elementSize(type));
  return at::from_blob(const_cast<Element*>(list.data()), {std::ssize(list), columns}, type)
      .squeeze(1)
      .clone();
}

// Fine levels have far more empty cells, which would drown their few fruit in the mean.
double ObjectnessBalance(size_t level, size_t levels) {
  constexpr std::array kForThree{4.0, 1.0, 0.4};
  constexpr std::array kForFour{4.0, 1.0, 0.25, 0.06};
  return levels == 3 ? kForThree.at(level) : kForFour.at(level);
}

// The box, objectness and class losses of one level, before their gains.
std::array<at::Tensor, 3> LevelLoss(const at::Tensor& output, const Matches& matches,
                                    int class_count, BoxLossForm form) {
  const at::Tensor rows = output.permute({0, 2, 3, 1}).reshape({-1, kFieldClasses + class_count});
  const at::Tensor objectness_target = rows.new_zeros({rows.size(0)});
  at::Tensor box_loss = rows.new_zeros({});
  at::Tensor class_loss = rows.new_zeros({});
  if (!matches.rows.empty()) {
    const at::Tensor matched_rows = Copy(matches.rows, at::kLong);
    const at::Tensor matched = rows.index_select(0, matched_rows);
    const at::Tensor doubled = 2 * matched.slice(1, kFieldX, kFieldObjectness).sigmoid();
    const at::Tensor centre = Low(doubled) - 0.5;
    const at::Tensor half = High(doubled).square() * Copy(matches.anchors, at::kFloat) / 2;
    const at::Tensor losses =
        BoxLoss(at::cat({centre - half, centre + half}, 1), Copy(matches.boxes, at::kFloat), form);
    box_loss = losses.mean();

    const at::Tensor deciders = Copy(matches.deciders, at::kLong);
    objectness_target.index_copy_(0, matched_rows.index_select(0, deciders),
                                  (1 - losses.detach().index_select(0, deciders)).clamp_min(0));
    if (class_count > 1) {
      class_loss = at::binary_cross_entropy_with_logits(
          matched.slice(1, kFieldClasses),
          at::one_hot(Copy(matches.classes, at::kLong), class_count).to(rows.scalar_type()));
    }
  }
  return {box_loss,
          at::binary_cross_entropy_with_logits(rows.select(1, kFieldObjectness).contiguous(),
                                               objectness_target),
          class_loss};
}

}  // namespace

at::Tensor BoxLoss(const at::Tensor& predicted, const at::Tensor& truth, BoxLossForm form) {
  const at::Tensor sides = Sides(predicted);
  const at::Tensor true_sides = Sides(truth);
  const at::Tensor shared = Area(
      (High(predicted).minimum(High(truth)) - Low(predicted).maximum(Low(truth))).clamp_min(0));
  const at::Tensor united = Area(sides) + Area(true_sides) - shared;
  const at::Tensor iou = shared / (united + kGuard);
  const at::Tensor hull = High(predicted).maximum(High(truth)) - Low(predicted).minimum(Low(truth));

  // Rounding can take a term just below 0, where a fractional power has no value.
  const auto raised = [&](const at::Tensor& term) { return term.clamp_min(0).pow(form.power); };
  at::Tensor loss = 1 - raised(iou);
  if (form.kind == IouKind::kIou) return loss;
  if (form.kind == IouKind::kGiou)
    return loss + raised((Area(hull) - united) / (Area(hull) + kGuard));

  const at::Tensor offset = (Low(predicted) + High(predicted) - Low(truth) - High(truth)) / 2;
  loss = loss + raised(offset.square().sum(1) / (hull.square().sum(1) + kGuard));
  if (form.kind == IouKind::kDiou) return loss;
  if (form.kind == IouKind::kEiou) {
    return loss + raised((sides - true_sides).square() / (hull.square() + kGuard)).sum(1);
  }
  const at::Tensor aspect =
      (4 / (std::numbers::pi * std::numbers::pi)) * (Slant(true_sides) - Slant(sides)).square();
  const at::Tensor trade_off = (aspect / ((1 - iou).clamp_min(0) + aspect + kGuard)).detach();
  return loss + raised(trade_off * aspect);
}

DetectionLoss ComputeLoss(std::span<const at::Tensor> outputs,
                          std::span<const std::vector<Label>> labels, const Model& model,
                          BoxLossForm form) {
  // YOLOv5's gains were tuned for three levels, 640 pixels and 80 classes.
  const std::vector<HeadLevel>& head = model.graph.head;
  const double level_gain = 3.0 / static_cast<double>(head.size());
  const double box_gain = 0.05 * level_gain;
  const double objectness_gain = std::pow(model.input_size / 640.0, 2) * level_gain;
  const double class_gain = 0.5 * model.ClassCount() / 80 * level_gain;

  DetectionLoss loss{outputs[0].new_zeros({}), {}};
  for (size_t level = 0; level < head.size(); ++level) {
    const at::Tensor& output = outputs[level];
    const Matches matches = Assign(labels, head[level], static_cast<int>(output.size(2)),
                                   static_cast<int>(output.size(3)));
    auto [box, objectness, classes] = LevelLoss(output, matches, model.ClassCount(), form);
    box = box * box_gain;
    objectness = objectness * (objectness_gain * ObjectnessBalance(level, head.size()));
    classes = classes * class_gain;
    loss.total = loss.total + (box + objectness + classes) * std::ssize(labels);
    loss.parts.Add({box.item().toDouble(), objectness.item().toDouble(), classes.item().toDouble()},
                   1);
  }
  return loss;
}

}  // namespace pomona
