#include "engine/conv.h"

#include <limits>

#include "core/random.h"
#include "testing/models.h"
#include "testing/naive.h"
#include "testing/testing.h"

namespace pomona {
namespace {

// Random values, in rows whose spare room is poisoned.
class TestMap {
 public:
  TestMap(Shape shape, int pitch, Random& random)
      : values_(static_cast<size_t>(shape.Pixels()) * pitch + 16,
                std::numeric_limits<float>::quiet_NaN()),
        map_{shape, {values_.data(), pitch}} {
    for (int pixel = 0; pixel < shape.Pixels(); ++pixel) {
      std::generate_n(map_.pixels[pixel], shape.channels, [&] { return random.Normal(); });
    }
  }
  const FeatureMap& Map() const { return map_; }

 private:
  std::vector<float> values_;
  FeatureMap map_;
};

Tensor RandomTensor(const Dimensions& shape, float deviation, Random& random) {
  Tensor tensor = Tensor::Filled(shape, 0);
  for (float& value : tensor.values) value = random.Normal(deviation);
  return tensor;
}

Tensor NaiveConv(const ConvParameters& conv, std::span<const FeatureMap> inputs, const Shape& out) {
  const FeatureMap& in = inputs[0];
  const auto input = [&](int y, int x, int channel) {
    return in.Contains(y, x) ? in.At(y, x)[channel] : 0;
  };
  Tensor result{{1, out.channels, out.height, out.width}, {}};
  for (int channel = 0; channel < out.channels; ++channel) {
    for (int pixel = 0; pixel < out.Pixels(); ++pixel) {
      const double sum =
          conv.bias.values[channel] + NaiveSum(conv, out.width, pixel, channel, input);
      const double residual = inputs.size() > 1 ? inputs[1].pixels[pixel][channel] : 0;
      result.values.push_back(static_cast<float>(NaiveActivation(conv.activation, sum) + residual));
    }
  }
  return result;
}

void CheckRandomConv(const Kernels& kernels, int seed, bool winograd) {
  Random random{seed};
  const auto pick = [&](std::vector<int> choices) {
    return choices[random.Between(0, static_cast<int>(choices.size()) - 1)];
  };
  const int kernel = winograd ? 3 : pick({1, 1, 3, 3, 6, 7});
  const int stride = pick({1, 2});
  const int padding = winograd ? 1 : pick({(kernel - 1) / 2, kernel / 2, kernel - 1});
  const Shape in{pick({1, 2, 3, 16, 17, 48, 130}), pick({1, 2, 5, 12}) + (kernel == 6 ? 1 : 0),
                 pick({2, 3, 7, 33})};
  const auto side = [&](int size) { return (size + 2 * padding - kernel) / stride + 1; };
  const Shape out{pick({1, 3, 17, 32, 48, 70}), side(in.height), side(in.width)};
  SCOPED_TRACE(fmt::format("{}, seed {}: {}x{}x{} to {} by {}/{} pad {}", kernels.name, seed,
                           in.channels, in.height, in.width, out.channels, kernel, stride,
                           padding));

  const float deviation = 2 / std::sqrt(static_cast<float>(in.channels * kernel * kernel));
  const Tensor weight =
      RandomTensor({out.channels, in.channels, kernel, kernel}, deviation, random);
  const Tensor bias = RandomTensor({out.channels}, 1, random);
  const ConvParameters conv{weight, bias, stride, padding, static_cast<Activation>(seed % 5)};
  const TestMap input(in, in.channels + pick({0, 0, 19}), random);
  const TestMap residual(out, out.channels, random);
  const TestMap output(out, RoundUp(out.channels, kernels.lanes) + pick({0, 16}), random);
  std::vector<FeatureMap> inputs{input.Map()};
  if (random.Chance(0.5)) inputs.push_back(residual.Map());

  Workspace work(kernels, pick({1, 2, 3}));
  (winograd ? MakeWinogradConv : MakeDirectConv)(conv, kernels)(inputs, output.Map(), work);
  EXPECT_LT(RelativeError(ToTensor(output.Map()), NaiveConv(conv, inputs, out)),
            winograd ? 1e-4 : 2e-5);
}

TEST(Conv, DirectMatchesTheNaiveOneOnAwkwardShapes) {
  for (const Kernels& kernels : SupportedKernels()) {
    for (int seed = 0; seed < 150; ++seed) CheckRandomConv(kernels, seed, /*winograd=*/false);
  }
}

TEST(Conv, WinogradMatchesTheNaiveOneOnAwkwardShapes) {
  for (const Kernels& kernels : SupportedKernels()) {
    for (int seed = 0; seed < 100; ++seed) CheckRandomConv(kernels, seed, /*winograd=*/true);
  }
}

TEST(Activation, IsAccurateFromTinyToHugeValues) {
  std::vector<float> in{-1e30F, -1e4F, -100, -88, -1e-20F, 0, 1e-20F, 88, 100, 1e4F, 1e30F};
  for (int step = -1000; in.size() % 16 != 0 || step < 1000; ++step)
    in.push_back(static_cast<float>(step) / 50);
  std::vector<float> out(in.size());
  for (const Kernels& kernels : SupportedKernels()) {
    for (const Activation activation :
         {Activation::kSilu, Activation::kSigmoid, Activation::kGelu}) {
      kernels.affine({in.data()}, {out.data()}, 1, static_cast<int>(in.size()), nullptr, nullptr,
                     activation);
      for (size_t index = 0; index < in.size(); ++index) {
        EXPECT_NEAR(out[index], NaiveActivation(activation, in[index]),
                    1e-6 * std::max(1.F, std::abs(in[index])))
            << kernels.name << " at " << in[index];
      }
    }
  }
}

}  // namespace
}  // namespace pomona
