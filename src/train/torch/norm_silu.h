#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "model/graph.h"
#include "train/torch/tensors.h"

namespace pomona {

// An output whose memory can be given up between the forward and the backward pass, because it is
// quick to compute again from what the backward pass keeps anyway.
class Recomputable {
 public:
  Recomputable(const at::Tensor& output, std::function<void(float*)> compute)
      : storage_(output.storage()), compute_(std::move(compute)) {}

  void Release() const;
  void Restore() const;  // does nothing unless it was released

 private:
  c10::Storage storage_;
  std::function<void(float*)> compute_;
};

struct NormSiluOutput {
  at::Tensor value;
  std::shared_ptr<Recomputable> memory;
};

bool CanFuseNormSilu(const at::Tensor& x);

// SiLU(batch_norm(x)) in training, on the CPU, in about half the passes over memory. Its backward
// pass overwrites `x`, so that can run only once, and nothing else may read `x`.
NormSiluOutput NormSilu(const at::Tensor& x, const Node& norm, const TorchWeights& weights);

}  // namespace pomona
