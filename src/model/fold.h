#pragma once

#include "model/model.h"

namespace pomona {

// The same function with fewer nodes, for inference only. Batch norms and scales merge into the
// convolution or scale before them, and Focus becomes a plain convolution. The result has no
// kBatchNorm or kFocusConv, shares no parameters, and every convolution and scale has a bias.
Model FoldForInference(const Model& model);

// The same, with a stem of stride 2 made one of stride 1 on kPixelBlocks. Its pixels are then whole
// words of bytes, and Winograd's method applies.
Model FoldForEngine(const Model& model);

}  // namespace pomona
