#pragma once

#include <ATen/core/Tensor.h>

namespace pomona {

// A matrix with the singular vectors of `matrix`, and singular values near 1. This is the step of
// Jordan et al., "Muon" (2024): rare directions of a gradient then count as much as common ones.
at::Tensor Orthogonalized(const at::Tensor& matrix);

// Moves a convolution's weight against `direction`, orthogonalised, by `rate` times its own norm,
// and keeps that norm. Before a batch norm the norm means nothing, so this takes the place of
// weight decay, and a rate suits random and trained weights alike. The rate is a tensor, so that a
// GPU can replay this with another.
void TurnWeight(const at::Tensor& weight, const at::Tensor& direction, const at::Tensor& rate);

}  // namespace pomona
