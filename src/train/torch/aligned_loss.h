#pragma once

#include "train/torch/loss.h"

namespace pomona {

// MakeTargets and ComputeLoss for an anchor-free head, after Feng et al., "TOOD" (2021): of a
// fruit's candidate cells, those that already score high and fit well learn it most, and each
// learns to score as well as it fits.

// `rows` is [groups, candidates], counted from 1, with 0 for padding, and `values` has the box and
// the class of each.
Targets MakeAlignedTargets(std::span<const std::vector<Label>> labels,
                           std::span<const HeadLevel> head, cv::Size picture, bool few_shapes);

at::Tensor ComputeAlignedLoss(std::span<const at::Tensor> outputs, const Targets& targets,
                              const HeadLevel& any_level, const TrainOptions& options);

}  // namespace pomona
