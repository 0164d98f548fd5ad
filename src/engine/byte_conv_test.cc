#include "core/random.h"
#include "engine/conv.h"
#include "testing/naive.h"
#include "testing/testing.h"

namespace pomona {
namespace {

int Pick(Random& random, const std::vector<int>& choices) {
  return choices[random.Between(0, static_cast<int>(choices.size()) - 1)];
}

// A map of bytes or floats with nothing to spare after its end, so that sanitizers see any overrun.
class Map {
 public:
  Map(Shape shape, bool bytes, int pitch)
      : words_(static_cast<size_t>(shape.Pixels()) * pitch),
        view_{shape, {words_.data(), pitch}, bytes} {}

  const FeatureMap& View() const { return view_; }
  float Get(int pixel, int channel) const {
    return view_.bytes ? static_cast<float>(Bytes(pixel)[channel]) : view_.pixels[pixel][channel];
  }
  template <typename Draw>
  void Fill(Draw draw) {
    for (int pixel = 0; pixel < view_.Pixels(); ++pixel) {
      for (int channel = 0; channel < view_.channels; ++channel) {
        if (view_.bytes) {
          Bytes(pixel)[channel] = static_cast<uint8_t>(draw());
        } else {
          view_.pixels[pixel][channel] = static_cast<float>(draw());
        }
      }
    }
  }

 private:
  uint8_t* Bytes(int pixel) const { return reinterpret_cast<uint8_t*>(view_.pixels[pixel]); }

  std::vector<float> words_;
  FeatureMap view_;
};

// What the output's pixel and channel should be, before any rounding or clamping.
double Expected(const ConvParameters& conv, const Map& in, const Map* residual, int out_width,
                int pixel, int channel) {
  const ByteParameters& bytes = conv.bytes.value();  // NOLINT(*-optional-access)
  const double sum = NaiveSum(conv, out_width, pixel, channel, [&](int y, int x, int from) {
    return in.View().Contains(y, x) ? in.Get(y * in.View().width + x, from) : bytes.padding[from];
  });
  double value =
      NaiveActivation(conv.activation, sum * bytes.scale[channel] + conv.bias.values[channel]);
  if (residual != nullptr) {
    const double added = residual->Get(pixel, channel);
    value += residual->View().bytes
                 ? (added - bytes.residual.zero[channel]) * bytes.residual.step[channel]
                 : added;
  }
  return bytes.output.step.empty()
             ? value
             : value / bytes.output.step[channel] + bytes.output.zero[channel];
}

// In steps, or in the value's own units for floats.
double LargestError(const ConvParameters& conv, const Map& in, const Map* residual,
                    const Map& out) {
  double largest = 0;
  for (int pixel = 0; pixel < out.View().Pixels(); ++pixel) {
    for (int channel = 0; channel < out.View().channels; ++channel) {
      double expected = Expected(conv, in, residual, out.View().width, pixel, channel);
      if (out.View().bytes) expected = std::clamp(expected, 0.0, 255.0);
      const double error = std::abs(out.Get(pixel, channel) - expected);
      largest = std::isnan(error) ? HUGE_VAL : std::max(largest, error);
    }
  }
  return largest;
}

std::vector<float> Draw(int count, int low, int high, float unit, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = unit * static_cast<float>(random.Between(low, high));
  return values;
}

void CheckRandomConv(const Kernels& kernels, int seed, bool winograd) {
  Random random{seed};
  const int kernel = winograd ? 3 : Pick(random, {1, 1, 3, 3, 7});
  const int stride = winograd ? 1 : Pick(random, {1, 2});
  const Shape in{winograd ? Pick(random, {32, 96}) : Pick(random, {12, 16, 48, 64, 144}),
                 Pick(random, {1, 2, 5, 9}), Pick(random, {1, 3, 7, 13})};
  const bool to_bytes = random.Chance(0.7);
  const Shape out{to_bytes ? Pick(random, {16, 48, 80}) : Pick(random, {1, 18, 70}),
                  DivideUp(in.height, stride), DivideUp(in.width, stride)};
  SCOPED_TRACE(fmt::format("{}, seed {}: {}x{}x{} to {} by {}/{}", kernels.name, seed, in.channels,
                           in.height, in.width, out.channels, kernel, stride));

  const int depth = in.channels * kernel * kernel;
  const int largest = Pick(random, {3, 12, kMaxWholeWeight});  // for long chains and short
  const Tensor weight{{out.channels, in.channels, kernel, kernel},
                      Draw(out.channels * depth, -largest, largest, 1, random)};
  const Tensor bias{{out.channels}, Draw(out.channels, -9, 9, 0.1F, random)};
  const auto range = [&](bool is_bytes) {
    return is_bytes ? ByteRange{Draw(out.channels, 2, 9, 0.01F, random),
                                Draw(out.channels, 0, 130, 1, random)}
                    : ByteRange{};
  };
  const bool byte_residual = to_bytes && random.Chance(0.5);
  const float unit = 0.01F / static_cast<float>(largest) / std::sqrt(static_cast<float>(depth));
  const ConvParameters conv{
      weight,
      bias,
      stride,
      kernel / 2,
      static_cast<Activation>(seed % 5),
      ByteParameters{Draw(out.channels, 1, 6, unit, random), Draw(in.channels, 0, 255, 1, random),
                     range(byte_residual), range(to_bytes)}};

  const int padded = RoundUp(out.channels, kernels.lanes);
  Map input(in, /*bytes=*/true, in.channels / 4 + Pick(random, {0, 0, 5}));
  Map residual(out, byte_residual, WordsOf(padded, byte_residual));
  const Map output(out, to_bytes, WordsOf(padded, to_bytes));
  input.Fill([&] { return random.Between(0, 255); });
  residual.Fill([&] { return random.Between(0, byte_residual ? 255 : 3); });
  std::vector<FeatureMap> inputs{input.View()};
  if (random.Chance(0.5)) inputs.push_back(residual.View());

  Workspace work(kernels, Pick(random, {1, 2, 3}));
  (winograd ? MakeWinogradConv : MakeDirectConv)(conv, kernels)(inputs, output.View(), work);
  const double roughness = conv.activation == Activation::kSilu ? 0.007 : 2e-4;
  EXPECT_LT(LargestError(conv, input, inputs.size() > 1 ? &residual : nullptr, output),
            to_bytes ? 0.5 + roughness / 0.02 : roughness);
}

TEST(ByteConv, MatchesTheNaiveOneOnAwkwardShapes) {
  for (const Kernels& kernels : SupportedKernels()) {
    for (int seed = 0; seed < 150; ++seed) CheckRandomConv(kernels, seed, /*winograd=*/seed >= 100);
  }
}

// Every weight is the same, so an input of 255 everywhere is the worst case for each 16-bit sum.
// The weights lie on both sides of each chain's budget.
TEST(ByteConv, TheWorstInputsOverflowNoChain) {
  const Shape shape{256, 1, 7};
  for (const Kernels& kernels : SupportedKernels()) {
    Workspace work(kernels, 1);
    for (const int value : {2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, -2, -3, -16, -17, -64}) {
      const Tensor weight = Tensor::Filled({16, shape.channels, 1, 1}, static_cast<float>(value));
      const Tensor bias = Tensor::Filled({16}, 0);
      const ConvParameters conv{
          weight,
          bias,
          1,
          0,
          Activation::kNone,
          ByteParameters{std::vector(16, 1.F), std::vector(shape.channels, 0.F)}};
      for (const int byte : {0, 255}) {
        Map input(shape, /*bytes=*/true, shape.channels / 4);
        const Map output({16, 1, 7}, /*bytes=*/false, 16);
        input.Fill([&] { return byte; });
        MakeConv(conv, kernels)({&input.View(), 1}, output.View(), work);
        EXPECT_EQ(LargestError(conv, input, nullptr, output), 0) << kernels.name << " " << value;
      }
    }
  }
}

TEST(ByteConv, WinogradIsRefusedJustWhereItCouldOverflow) {
  for (const Kernels& kernels : SupportedKernels()) {
    Workspace work(kernels, 1);
    for (const int channels : {128, 160}) {
      const Tensor weight = Tensor::Filled({32, channels, 3, 3}, kMaxWholeWeight);
      const Tensor bias = Tensor::Filled({32}, 0);
      const ConvParameters conv{weight,
                                bias,
                                1,
                                1,
                                Activation::kNone,
                                ByteParameters{std::vector(32, 1e-6F), std::vector(channels, 0.F)}};
      EXPECT_EQ(MakeWinogradConv(conv, kernels) != nullptr, channels == 128);
      // The signs of the transform's row for the point 2, in the tile at (4, 4), on both axes.
      Map input({channels, 9, 9}, /*bytes=*/true, channels / 4);
      input.Fill([&, index = 0]() mutable {
        const int pixel = index++ / channels;
        return (pixel / 9 < 6) == (pixel % 9 < 6) ? 255 : 0;
      });
      const Map output({32, 9, 9}, /*bytes=*/false, 32);
      MakeConv(conv, kernels)({&input.View(), 1}, output.View(), work);
      EXPECT_LT(LargestError(conv, input, nullptr, output), 1e-3) << kernels.name;
    }
  }
}

TEST(ByteConv, HugeSumsSaturateOnTheRightSide) {
  for (const Kernels& kernels : SupportedKernels()) {
    Workspace work(kernels, 1);
    const Tensor weight = Tensor::Filled({16, 16, 1, 1}, 1);
    const Tensor bias{{16},
                      {-1e15F, -3e9F, -1.3e7F, -7e4F, -4e4F, -200, -90, -30, 30, 90, 200, 4e4F,
                       7e4F, 1.3e7F, 3e9F, 1e30F}};
    for (const Activation activation : {Activation::kNone, Activation::kSilu}) {
      const ByteRange range{std::vector(16, 1.F), std::vector(16, 100.F)};
      const ConvParameters conv{
          weight,     bias,
          1,          0,
          activation, ByteParameters{std::vector(16, 1.F), std::vector(16, 0.F), {}, range}};
      const Map input({16, 1, 1}, /*bytes=*/true, 4);
      const Map output({16, 1, 1}, /*bytes=*/true, 4);
      MakeConv(conv, kernels)({&input.View(), 1}, output.View(), work);
      EXPECT_LT(LargestError(conv, input, nullptr, output), 0.5) << kernels.name;
    }
  }
}

TEST(Kernels, EachAgreesWithThePortableOneAndABrokenOneDoesNot) {
  for (Kernels kernels : SupportedKernels()) {
    EXPECT_TRUE(AgreesWithPortable(kernels)) << kernels.name;
    kernels.byte_offset ^= 128;
    EXPECT_FALSE(AgreesWithPortable(kernels)) << kernels.name;
  }
}

}  // namespace
}  // namespace pomona
