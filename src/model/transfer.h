#pragma once

#include <cstdint>

#include "model/model.h"

namespace pomona {

struct TransferSummary {
  int tensors = 0;  // filled wholly or, in a head, in part
  int total_tensors = 0;
};

// Copies every weight of `source` that fits `target`: tensors of the same name and shape, the stem
// between its Focus and plain forms, and in each head the anchors, the box and objectness rows,
// and the rows of classes that both models name. Size n is widened for size s, to a network that
// computes the same, but for its attention and codebooks.
TransferSummary TransferWeights(const Model& source, Model& target);

}  // namespace pomona
