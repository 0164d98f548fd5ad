#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "model/model.h"
#include "pomona/box.h"
#include "train/history.h"
#include "train/options.h"

namespace pomona {

// 1 - IoU^α + Σ term^α for each pair of rows (x1, y1, x2, y2). docs/models.md lists the terms.
at::Tensor BoxLoss(const at::Tensor& predicted, const at::Tensor& truth, BoxLossForm form);

// Binary, for each element.
at::Tensor CrossEntropy(const at::Tensor& logits, const at::Tensor& targets);

// The matches of every head level, padded to one length with matches of no weight. The loss then
// has no branch that depends on the labels, so a GPU can replay it.
struct Targets {
  at::Tensor rows;    // [levels, 2, length]: the row that learns the box, and the objectness
  at::Tensor values;  // [levels, length, 8]: box, anchor, class and weight
};

// `labels` holds each picture's, in pixels. `few_shapes` rounds the length up to a power of two.
Targets MakeTargets(std::span<const std::vector<Label>> labels, std::span<const HeadLevel> head,
                    cv::Size picture, bool few_shapes = false);

// YOLOv5's box, objectness and class losses of the heads' raw `outputs`, for one picture: [3].
// For an anchor-free head, this and MakeTargets hand over to aligned_loss.h.
at::Tensor ComputeLoss(std::span<const at::Tensor> outputs, const Targets& targets,
                       std::span<const HeadLevel> head, const TrainOptions& options);

Losses ToLosses(const at::Tensor& losses);

}  // namespace pomona
