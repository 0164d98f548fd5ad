#include "train/conv_gradient.h"

#include "core/random.h"
#include "testing/testing.h"

namespace pomona {
namespace {

// For a linear map A, the gradient is its transpose: <A x, g> = <x, A' g>.
TEST(InputGradient, IsTheTransposeOfTheConvolution) {
  Random random{1};
  const auto noise = [&](const Dimensions& shape) {
    Tensor tensor = Tensor::Filled(shape, 0);
    for (float& value : tensor.values) value = random.Normal();
    return tensor;
  };
  for (const Kernels& kernels : SupportedKernels()) {
    for (int trial = 0; trial < 40; ++trial) {
      const int stride = 1 + trial % 2;
      const int kernel = stride == 2 ? 3 : 1 + 2 * random.Between(0, 3);
      const Shape out{16 * random.Between(1, 5), random.Between(1, 7), random.Between(1, 13)};
      const Shape in{16 * random.Between(1, 5), out.height * stride, out.width * stride};
      const Tensor weight = noise({out.channels, in.channels, kernel, kernel});
      Workspace work(kernels, 2);
      const auto apply = [&](const Operator& op, Tensor& from, const Shape& from_shape,
                             const Shape& to_shape) {
        std::vector<float> to(static_cast<size_t>(to_shape.Pixels()) * to_shape.channels);
        const FeatureMap source{from_shape, {from.values.data(), from_shape.channels}};
        op({&source, 1}, {to_shape, {to.data(), to_shape.channels}}, work);
        return to;
      };
      Tensor x = noise({in.Pixels(), in.channels});
      Tensor g = noise({out.Pixels(), out.channels});
      const auto y = apply(
          MakeDirectConv({weight, Tensor::Filled({out.channels}, 0), stride, kernel / 2}, kernels),
          x, in, out);
      const auto dx = apply(MakeInputGradient(weight, stride, kernels), g, out, in);
      const auto dot = [](const auto& a, const auto& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
      };
      EXPECT_NEAR(dot(y, g.values), dot(x.values, dx), 1e-4 * std::sqrt(dot(y, y)))
          << kernels.name << " " << trial;
    }
  }
}

}  // namespace
}  // namespace pomona
