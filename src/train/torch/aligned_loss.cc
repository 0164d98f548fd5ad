#include "train/torch/aligned_loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <bit>

#include "train/candidates.h"
#include "train/torch/tensors.h"

namespace pomona {
namespace {

// Columns of Targets::values. The box comes first.
enum Column : uint8_t { kClass = 4, kColumns };

constexpr double kScorePower = 0.5;
constexpr double kIouPower = 4;
constexpr double kBoxGain = 6;
constexpr double kClassGain = 10;  // times --class-gain

// What each candidate should score: the best aligned one of a group gets the group's best IoU, and
// the others less. All are [groups, candidates].
at::Tensor Qualities(const at::Tensor& scores, const at::Tensor& ious) {
  const at::Tensor alignment = scores.pow(kScorePower) * ious.pow(kIouPower);
  return alignment / alignment.amax(1, true).clamp_min(1e-30) * ious.amax(1, true);
}

}  // namespace

Targets MakeAlignedTargets(std::span<const std::vector<Label>> labels,
                           std::span<const HeadLevel> head, cv::Size picture, bool few_shapes) {
  const std::vector<CandidateGroup> groups = FindCandidates(labels, head, picture);
  const size_t length = std::max<size_t>(groups.size(), few_shapes ? 256 : 1);
  const auto padded = static_cast<int64_t>(few_shapes ? std::bit_ceil(length) : length);
  Targets targets{at::zeros({padded, kMaxCandidates}, at::kLong),
                  at::zeros({padded * kMaxCandidates, kColumns})};
  auto* const rows = static_cast<int64_t*>(targets.rows.data_ptr());
  const Rows values{FloatsOf(targets.values), kColumns};
  for (int64_t group = 0; group < std::ssize(groups); ++group) {
    int64_t at = group * kMaxCandidates;
    for (const auto& [row, box] : groups[group].cells) {
      rows[at] = row + 1;
      std::ranges::copy(
          std::array{box.x1, box.y1, box.x2, box.y2, static_cast<float>(groups[group].class_id)},
          values[at++]);
    }
  }
  return targets;
}

at::Tensor ComputeAlignedLoss(std::span<const at::Tensor> outputs, const Targets& targets,
                              const HeadLevel& any_level, const TrainOptions& options) {
  const int64_t fields = outputs[0].size(1);
  const int64_t classes = fields - kFieldClasses;
  std::vector<at::Tensor> levels{targets.values.new_zeros({1, fields})};  // the padding's row
  for (const at::Tensor& output : outputs)
    levels.push_back(output.permute({0, 2, 3, 1}).reshape({-1, fields}).to(at::kFloat));
  const at::Tensor cells = at::cat(levels);
  const at::Tensor rows = targets.rows.flatten();
  const at::Tensor picked = cells.index_select(0, rows);

  const at::Tensor doubled = 2 * picked.slice(1, kFieldX, kFieldObjectness).sigmoid();
  const at::Tensor centre = (doubled.slice(1, kFieldX, kFieldWidth) - 1) * any_level.Reach();
  const float unit = any_level.anchors[0].width / static_cast<float>(any_level.stride);
  const at::Tensor half = doubled.slice(1, kFieldWidth).pow(any_level.Power()) * (unit / 2);
  const at::Tensor boxes = at::cat({centre - half, centre + half}, 1);

  // The padding's boxes are empty, so its IoU and its weight are 0.
  const at::Tensor ious = 1 - BoxLoss(boxes.detach(), targets.values, {IouKind::kIou});
  const at::Tensor scores = picked.detach().select(1, kFieldObjectness).sigmoid();
  const at::Tensor weights =
      Qualities(scores.view_as(targets.rows), ious.view_as(targets.rows)).flatten();

  const at::Tensor box_losses =
      BoxLoss(boxes, targets.values, ParseBoxLoss(options.box_loss, options.alpha));
  const at::Tensor wanted = weights.new_zeros({cells.size(0)}).index_copy_(0, rows, weights);
  const at::Tensor logits = cells.select(1, kFieldObjectness).slice(0, 1).contiguous();
  const at::Tensor objectness = CrossEntropy(logits, wanted.slice(0, 1)).sum();
  at::Tensor class_loss = weights.new_zeros({});
  if (classes > 1) {
    const at::Tensor one_hot =
        (at::arange(classes, weights.options()) == targets.values.slice(1, kClass)).to(at::kFloat);
    class_loss = (CrossEntropy(picked.slice(1, kFieldClasses), one_hot).sum(1) * weights).sum();
  }
  const double class_gain = options.class_gain > 0 ? options.class_gain : TrainOptions().class_gain;
  return at::stack({kBoxGain * (box_losses * weights).sum(), options.objectness_gain * objectness,
                    kClassGain * class_gain * class_loss}) /
         weights.sum().clamp_min(1);
}

}  // namespace pomona
