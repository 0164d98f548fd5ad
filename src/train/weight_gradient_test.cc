#include "train/weight_gradient.h"

#include "core/random.h"
#include "testing/testing.h"

namespace pomona {
namespace {

TEST(WeightGradient, MatchesTheNaiveOneOnAwkwardShapes) {
  Random random{1};
  const std::vector<ConvGeometry> convs{{3, 1, 1}, {3, 2, 1}, {1, 1, 0}, {4, 2, 1}, {7, 1, 3}};
  for (int trial = 0; trial < 30; ++trial) {
    const auto [kernel, stride, padding] = convs[trial % convs.size()];
    const Shape out{16 * random.Between(1, 3), random.Between(1, 9), random.Between(1, 30)};
    const Shape in{trial % 3 == 0 ? random.Between(1, 17) : 16 * random.Between(1, 2),
                   out.height * stride, out.width * stride};
    std::vector<std::vector<float>> memory;
    const auto noise = [&](const Shape& shape, int pitch) {
      std::vector<float>& values = memory.emplace_back(shape.Pixels() * pitch);
      for (float& value : values) value = random.Normal();
      return FeatureMap{shape, {values.data(), pitch}};
    };
    const std::vector inputs{noise(in, in.channels), noise(in, in.channels + 16)};
    const std::vector gradients{noise(out, out.channels + 16), noise(out, out.channels)};
    const int count = kernel * kernel * in.channels * out.channels;
    std::vector<std::vector<float>> parts(3, std::vector<float>(count, 1));
    for (int part = 0; part < 3; ++part)
      SumWeightGradient(inputs, gradients, {kernel, stride, padding}, part, 3, FindKernels(),
                        parts[part].data());

    for (int index = 0; index < count; index += 7) {
      const int tap = index / out.channels / in.channels;
      double sum = 0;
      for (int pixel = 0; pixel < 2 * out.Pixels(); ++pixel) {
        const int picture = pixel / out.Pixels();
        const int y = pixel % out.Pixels() / out.width * stride - padding + tap / kernel;
        const int x = pixel % out.width * stride - padding + tap % kernel;
        if (!inputs[picture].Contains(y, x)) continue;
        sum += inputs[picture].At(y, x)[index / out.channels % in.channels] *
               gradients[picture].pixels[pixel % out.Pixels()][index % out.channels];
      }
      ASSERT_NEAR(parts[0][index] + parts[1][index] + parts[2][index], sum, 2e-3) << trial;
    }
  }
}

}  // namespace
}  // namespace pomona
