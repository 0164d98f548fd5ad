#include "train/torch/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <bit>
#include <numbers>

#include "train/assign.h"
#include "train/torch/aligned_loss.h"
#include "train/torch/tensors.h"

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

// Columns of Targets::values. The box comes first.
enum Column : uint8_t { kAnchor = 4, kClass = 6, kWeight, kColumns };

// Fine levels have far more empty cells, which would drown their few fruit in the mean.
double ObjectnessBalance(size_t level, size_t levels) {
  constexpr std::array kForThree{4.0, 1.0, 0.4};
  constexpr std::array kForFour{4.0, 1.0, 0.25, 0.06};
  return levels == 3 ? kForThree.at(level) : kForFour.at(level);
}

}  // namespace

at::Tensor CrossEntropy(const at::Tensor& logits, const at::Tensor& targets) {
  return at::binary_cross_entropy_with_logits(logits, targets, {}, {}, at::Reduction::None);
}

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

Targets MakeTargets(std::span<const std::vector<Label>> labels, std::span<const HeadLevel> head,
                    cv::Size picture, bool few_shapes) {
  if (head[0].anchor_free) return MakeAlignedTargets(labels, head, picture, few_shapes);
  std::vector<Matches> levels;
  size_t length = few_shapes ? 1024 : 1;
  for (const HeadLevel& level : head) {
    levels.push_back(
        Assign(labels, level, picture.height / level.stride, picture.width / level.stride));
    length = std::max(length, levels.back().rows.size());
  }
  const auto padded = static_cast<int64_t>(few_shapes ? std::bit_ceil(length) : length);
  Targets targets{at::zeros({std::ssize(head), 2, padded}, at::kLong),
                  at::zeros({std::ssize(head), padded, kColumns})};
  for (int64_t level = 0; level < std::ssize(head); ++level) {
    const Matches& matches = levels[level];
    auto* const box_rows = static_cast<int64_t*>(targets.rows[level].data_ptr());
    int64_t* const objectness_rows = box_rows + padded;  // counted from 1; 0 is a spare
    const Rows values{FloatsOf(targets.values[level]), kColumns};
    for (int64_t index = 0; index < std::ssize(matches.rows); ++index) {
      const Box& box = matches.boxes[index];
      box_rows[index] = matches.rows[index];
      std::ranges::copy(
          std::array{box.x1, box.y1, box.x2, box.y2, matches.anchors[index].width,
                     matches.anchors[index].height, static_cast<float>(matches.classes[index]),
                     1 / static_cast<float>(matches.rows.size())},
          values[index]);
    }
    for (const int64_t index : matches.deciders) objectness_rows[index] = matches.rows[index] + 1;
  }
  return targets;
}

at::Tensor ComputeLoss(std::span<const at::Tensor> outputs, const Targets& targets,
                       std::span<const HeadLevel> head, const TrainOptions& options) {
  if (head[0].anchor_free) return ComputeAlignedLoss(outputs, targets, head[0], options);
  const int64_t levels = std::ssize(head);
  const int64_t fields = outputs[0].size(1) / std::ssize(head[0].anchors);
  const int64_t classes = fields - kFieldClasses;
  std::vector<at::Tensor> rows;
  std::vector<at::Tensor> picked;
  for (int64_t level = 0; level < levels; ++level) {
    rows.push_back(outputs[level].permute({0, 2, 3, 1}).reshape({-1, fields}).to(at::kFloat));
    picked.push_back(rows.back().index_select(0, targets.rows[level][0]));
  }
  const at::Tensor matched = at::cat(picked);
  const at::Tensor wanted = targets.values.flatten(0, 1);
  const at::Tensor weights = wanted.select(1, kWeight);

  const at::Tensor doubled = 2 * matched.slice(1, kFieldX, kFieldObjectness).sigmoid();
  const at::Tensor centre = Low(doubled) - 0.5;
  const at::Tensor half = High(doubled).square() * wanted.slice(1, kAnchor, kClass) / 2;
  const at::Tensor box_losses = BoxLoss(at::cat({centre - half, centre + half}, 1), wanted,
                                        ParseBoxLoss(options.box_loss, options.alpha));

  const at::Tensor quality = (1 - box_losses.detach()).clamp_min(0).view({levels, -1});
  at::Tensor objectness = matched.new_zeros({});
  for (int64_t level = 0; level < levels; ++level) {
    const at::Tensor target = matched.new_zeros({rows[level].size(0) + 1})
                                  .index_copy_(0, targets.rows[level][1], quality[level]);
    objectness = objectness + ObjectnessBalance(level, levels) *
                                  CrossEntropy(rows[level].select(1, kFieldObjectness).contiguous(),
                                               target.slice(0, 1))
                                      .mean();
  }

  at::Tensor class_loss = matched.new_zeros({});
  if (classes > 1) {
    const at::Tensor one_hot =
        (at::arange(classes, wanted.options()) == wanted.slice(1, kClass, kWeight)).to(at::kFloat);
    class_loss = (CrossEntropy(matched.slice(1, kFieldClasses), one_hot).mean(1) * weights).sum();
  }

  // YOLOv5's gains, which were tuned for three levels, 640 pixels and 80 classes.
  const double class_gain =
      options.class_gain > 0 ? options.class_gain : 0.5 * static_cast<double>(classes) / 80;
  const auto area = static_cast<double>(outputs[0].size(2) * outputs[0].size(3) * head[0].stride *
                                        head[0].stride);
  return at::stack({0.05 * (box_losses * weights).sum(),
                    options.objectness_gain * area / (640 * 640) * objectness,
                    class_gain * class_loss}) *
         (3.0 / static_cast<double>(levels));
}

Losses ToLosses(const at::Tensor& losses) {
  return {losses[0].item().toDouble(), losses[1].item().toDouble(), losses[2].item().toDouble()};
}

}  // namespace pomona
