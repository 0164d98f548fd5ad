#include "train/torch/muon.h"

#include <ATen/TensorOperators.h>

namespace pomona {
namespace {

constexpr double kTiny = 1e-20;

// A view, since weights are channels-last.
at::Tensor AsMatrix(const at::Tensor& weight) {
  return weight.permute({0, 2, 3, 1}).view({weight.size(0), -1});
}

}  // namespace

at::Tensor Orthogonalized(const at::Tensor& matrix) {
  if (matrix.size(0) > matrix.size(1)) return Orthogonalized(matrix.t()).t();
  // Newton-Schulz steps x <- p(x xᵀ) x, with Muon's polynomial. They are gathered on the small Gram
  // matrix, so that the wide one is multiplied only twice.
  const at::Tensor x = matrix / matrix.norm().clamp_min(kTiny);
  at::Tensor gram = x.mm(x.t());
  at::Tensor product;
  for (int step = 0; step < 5; ++step) {
    const at::Tensor factor = gram.addmm(gram, gram, /*beta=*/-4.7750, /*alpha=*/2.0315);
    factor.diagonal().add_(3.4445);
    product = step == 0 ? factor : factor.mm(product);
    if (step < 4) gram = factor.mm(gram).mm(factor);
  }
  return product.mm(x);
}

void TurnWeight(const at::Tensor& weight, const at::Tensor& direction, const at::Tensor& rate) {
  const at::Tensor matrix = AsMatrix(weight.detach());
  const at::Tensor step = Orthogonalized(AsMatrix(direction));
  const at::Tensor norm = matrix.norm();
  matrix.addcmul_(step, rate * norm / step.norm().clamp_min(kTiny), -1);
  matrix.mul_(norm / matrix.norm().clamp_min(kTiny));
}

}  // namespace pomona
