#include "train/torch/engine_conv.h"

#include <ATen/Parallel.h>
#include <ATen/ops/convolution_backward.h>
#include <torch/csrc/autograd/custom_function.h>

#include "train/conv_gradient.h"
#include "train/torch/parallel.h"
#include "train/torch/tensors.h"
#include "train/weight_gradient.h"

namespace pomona {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

const Kernels& BestKernels() {
  static const Kernels kKernels = FindKernels();
  return kKernels;
}

FeatureMap PictureOf(const at::Tensor& maps, int64_t picture) {
  const Shape shape{static_cast<int>(maps.size(1)), static_cast<int>(maps.size(2)),
                    static_cast<int>(maps.size(3))};
  return {shape, PixelsOf(maps).From(picture * shape.Pixels())};
}

at::Tensor RunOnEachPicture(const Operator& op, const at::Tensor& maps, at::IntArrayRef out_shape) {
  const at::Tensor in = WithPixelRows(maps);
  at::Tensor out = NewMaps(out_shape);
  TorchParallelFor(in.size(0), [&](int64_t picture) {
    thread_local Workspace work(BestKernels(), /*threads=*/1);
    const FeatureMap input = PictureOf(in, picture);
    op({&input, 1}, PictureOf(out, picture), work);
  });
  return out;
}

at::Tensor WeightGradient(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& gradient,
                          int stride, int padding) {
  if (weight.numel() > kMaxWeightGradient) {
    return std::get<1>(at::convolution_backward(
        gradient, x, weight, {}, {stride, stride}, {padding, padding}, {1, 1},
        /*transposed=*/false, {0, 0}, /*groups=*/1, /*output_mask=*/{false, true, false}));
  }
  const at::Tensor in = WithPixelRows(x);
  const at::Tensor out = WithPixelRows(gradient);
  std::vector<FeatureMap> inputs;
  std::vector<FeatureMap> gradients;
  for (int64_t picture = 0; picture < x.size(0); ++picture) {
    inputs.push_back(PictureOf(in, picture));
    gradients.push_back(PictureOf(out, picture));
  }
  const int parts = at::get_num_threads();
  const auto kernel = static_cast<int>(weight.size(2));
  const at::Tensor sums = x.new_empty({parts, kernel, kernel, weight.size(1), weight.size(0)});
  TorchParallelFor(parts, [&](int64_t part) {
    SumWeightGradient(inputs, gradients, {kernel, stride, padding}, static_cast<int>(part), parts,
                      BestKernels(), Rows{FloatsOf(sums), weight.numel()}[part]);
  });
  return sums.sum(0).permute({3, 2, 0, 1});
}

struct EngineConvFunction : torch::autograd::Function<EngineConvFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming): LibTorch's name
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            int stride, int padding) {
    context->save_for_backward({x, weight});
    context->saved_data["stride"] = stride;
    context->saved_data["padding"] = padding;
    const Operator conv = MakeConv(
        {FromTorch(weight), Tensor::Filled({weight.size(0)}, 0), stride, padding}, BestKernels());
    return RunOnEachPicture(conv, x,
                            {x.size(0), weight.size(0), x.size(2) / stride, x.size(3) / stride});
  }

  // NOLINTNEXTLINE(readability-identifier-naming): LibTorch's name
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor gradient = WithPixelRows(gradients[0]);
    const auto stride = static_cast<int>(context->saved_data["stride"].toInt());
    const auto padding = static_cast<int>(context->saved_data["padding"].toInt());
    const at::Tensor d_weight = WeightGradient(x, weight, gradient, stride, padding);
    at::Tensor d_x;
    if (context->needs_input_grad(0)) {
      d_x = RunOnEachPicture(MakeInputGradient(FromTorch(weight), stride, BestKernels()), gradient,
                             x.sizes());
    }
    return {d_x, d_weight, {}, {}};
  }
};

}  // namespace

bool SuitsEngineConv(const at::Tensor& x, const Node& conv) {
  if (conv.op != Op::kConv || conv.bias || !x.is_cpu() || x.scalar_type() != at::kFloat)
    return false;
  // Tensors have no spare room for a ragged last vector.
  const int lanes = BestKernels().lanes;
  const bool whole_vectors = conv.channels % lanes == 0 &&
                             (x.size(1) % lanes == 0 || (!x.requires_grad() && x.size(1) < 16));
  const bool keeps_size = conv.stride == 1 && conv.kernel == 2 * conv.padding + 1;
  // The input's gradient is written only for a 3x3 kernel at stride 2.
  const bool divides_size = x.size(2) % conv.stride == 0 && x.size(3) % conv.stride == 0 &&
                            conv.padding == (conv.kernel - conv.stride + 1) / 2 &&
                            ((conv.kernel == 3 && conv.stride == 2) || !x.requires_grad());
  // The weights are packed anew for each batch, which a few pixels would not repay.
  const bool repays_packing =
      x.size(0) * x.size(2) * x.size(3) >= int64_t{512} * conv.stride * conv.stride;
  return whole_vectors && (keeps_size || divides_size) && repays_packing &&
         x.size(0) % at::get_num_threads() == 0;
}

at::Tensor EngineConv(const at::Tensor& x, const at::Tensor& weight, const Node& conv) {
  return EngineConvFunction::apply(x, weight, conv.stride, conv.padding);
}

}  // namespace pomona
