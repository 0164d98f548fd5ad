#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/box.h"
#include "model/model.h"
#include "train/history.h"
#include "train/options.h"

namespace pomona {

// 1 - IoU^α + Σ term^α for each pair of rows (x1, y1, x2, y2). docs/models.md lists the terms.
at::Tensor BoxLoss(const at::Tensor& predicted, const at::Tensor& truth, BoxLossForm form);

struct DetectionLoss {
  at::Tensor total;  // summed over the batch's pictures
  Losses parts;      // for one picture
};

// YOLOv5's loss of the heads' raw `outputs`, given each picture's labels in pixels.
DetectionLoss ComputeLoss(std::span<const at::Tensor> outputs,
                          std::span<const std::vector<Label>> labels, const Model& model,
                          BoxLossForm form);

}  // namespace pomona
