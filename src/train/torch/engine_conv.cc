#include "train/torch/engine_conv.h"

#include <ATen/Parallel.h>
#include <ATen/ops/convolution_backward.h>
#include <torch/csrc/autograd/custom_function.h>

#include "train/conv_gradient.h"
#include "train/torch/parallel.h"
#include "train/torch/tensors.h"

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
    const int64_t stride = context->saved_data["stride"].toInt();
    const int64_t padding = context->saved_data["padding"].toInt();
    const at::Tensor d_weight = std::get<1>(at::convolution_backward(
        gradients[0], x, weight, {}, {stride, stride}, {padding, padding}, {1, 1},
        /*transposed=*/false, {0, 0}, /*groups=*/1, /*output_mask=*/{false, true, false}));
    at::Tensor d_x;
    if (context->needs_input_grad(0)) {
      d_x = RunOnEachPicture(
          MakeInputGradient(FromTorch(weight), static_cast<int>(stride), BestKernels()),
          gradients[0], x.sizes());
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
  const bool halves_size = conv.stride == 2 && x.size(2) % 2 == 0 && x.size(3) % 2 == 0 &&
                           (conv.kernel == 3 || !x.requires_grad()) &&
                           conv.padding == (conv.kernel - 1) / 2;
  // The weights are packed anew for each batch, which a few pixels would not repay.
  const bool repays_packing =
      x.size(0) * x.size(2) * x.size(3) >= int64_t{4096} * conv.stride * conv.stride;
  return whole_vectors && (keeps_size || halves_size) && repays_packing &&
         x.size(0) % at::get_num_threads() == 0;
}

at::Tensor EngineConv(const at::Tensor& x, const at::Tensor& weight, const Node& conv) {
  return EngineConvFunction::apply(x, weight, conv.stride, conv.padding);
}

}  // namespace pomona
