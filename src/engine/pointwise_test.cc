#include "engine/pointwise.h"

#include "core/random.h"
#include "engine/pooling.h"
#include "testing/testing.h"

namespace pomona {
namespace {

constexpr Shape kShape{48, 3, 7};
constexpr int kValues = 48 * 3 * 7;

std::vector<float> RandomValues(size_t count, float deviation) {
  Random random{0};
  std::vector<float> values(count);
  for (float& value : values) value = random.Normal(deviation);
  return values;
}

uint8_t ByteAt(const FeatureMap& map, int pixel, int channel) {
  return reinterpret_cast<const uint8_t*>(map.pixels[pixel])[channel];
}

TEST(Recoding, RoundsToTheNearestByteAndSaturates) {
  ByteRange range;
  for (int channel = 0; channel < kShape.channels; ++channel) {
    range.step.push_back(0.01F * static_cast<float>(1 + channel));
    range.zero.push_back(static_cast<float>(5 * channel));
  }
  std::vector<float> values = RandomValues(kValues, 10);
  values[0] = 1e30F;
  values[1] = -1e30F;
  for (const Kernels& kernels : SupportedKernels()) {
    Workspace work(kernels, 2);
    std::vector<float> words(kValues / 4);
    std::vector<float> back(kValues);
    const FeatureMap floats{kShape, {values.data(), kShape.channels}};
    const FeatureMap bytes{kShape, {words.data(), kShape.channels / 4}, true};
    MakeRecoding(range, /*to_bytes=*/true)({&floats, 1}, bytes, work);
    MakeRecoding(range, /*to_bytes=*/false)({&bytes, 1}, {kShape, {back.data(), kShape.channels}},
                                            work);
    for (int index = 0; index < kValues; ++index) {
      const float step = range.step[index % kShape.channels];
      const float zero = range.zero[index % kShape.channels];
      ASSERT_NEAR(back[index], std::clamp(values[index], -zero * step, (255 - zero) * step),
                  0.501 * step)
          << kernels.name;
    }
  }
}

TEST(MaxPool, OfBytesMatchesTheNaiveOne) {
  std::vector<float> in(size_t{16} * kShape.Pixels());
  Random random{0};
  std::generate_n(reinterpret_cast<uint8_t*>(in.data()), 4 * in.size(),
                  [&] { return random.Between(0, 255); });
  const FeatureMap input{kShape, {in.data(), 16}, true};
  for (const Kernels& kernels : SupportedKernels()) {
    Workspace work(kernels, 2);
    std::vector<float> out(in.size());
    const FeatureMap output{kShape, {out.data(), 16}, true};
    MakeMaxPool(3)({&input, 1}, output, work);
    for (int index = 0; index < kValues; ++index) {
      const int pixel = index / kShape.channels;
      uint8_t largest = 0;
      for (int tap = 0; tap < 9; ++tap) {
        const int y = pixel / kShape.width + tap / 3 - 1;
        const int x = pixel % kShape.width + tap % 3 - 1;
        if (input.Contains(y, x))
          largest = std::max(largest, ByteAt(input, y * kShape.width + x, index % kShape.channels));
      }
      ASSERT_EQ(ByteAt(output, pixel, index % kShape.channels), largest) << kernels.name;
    }
  }
}

TEST(RowKernels, MatchNaiveOnesAtRaggedLengths) {
  for (const Kernels& kernels : SupportedKernels()) {
    for (const int length : {1, 3, 17, 48}) {
      SCOPED_TRACE(fmt::format("{}, {}", kernels.name, length));
      std::vector<float> row = RandomValues(64, 40);
      const std::vector<float> own(row.begin(), row.begin() + length);
      const float largest = std::ranges::max(own);
      std::vector<float> out(64);
      kernels.reduce_channels(/*maximum=*/true, {row.data()}, {out.data()}, 1, length);
      EXPECT_EQ(out[0], largest);
      kernels.reduce_channels(/*maximum=*/false, {row.data()}, {out.data()}, 1, length);
      EXPECT_NEAR(out[0], std::reduce(own.begin(), own.end(), 0.0) / length, 1e-4);
      kernels.combine(Combine::kMultiplyByFirst, {row.data()}, {row.data()}, {out.data()}, 1,
                      length);
      EXPECT_EQ(out[length - 1], own.back() * own.front());

      kernels.softmax({row.data()}, 1, length);
      double total = 0;
      for (const float value : own) total += std::exp(value - largest);
      for (int index = 0; index < length; ++index)
        EXPECT_NEAR(row[index], std::exp(own[index] - largest) / total, 1e-5);
    }
  }
}

}  // namespace
}  // namespace pomona
