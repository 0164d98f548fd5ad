#include "quantize/rounding.h"

#include "core/random.h"
#include "engine/chains.h"
#include "testing/testing.h"

namespace pomona {
namespace {

constexpr int kInputs = 128;
constexpr int kOutputs = 16;

// A 1x1 convolution of inputs that are mixtures of a few causes, as feature maps are.
class Rounding : public testing::Test {
 protected:
  Rounding() {
    for (float& value : weight_.values) value = random_.Normal();
    const Eigen::MatrixXf causes =
        Eigen::MatrixXf::NullaryExpr(kInputs, 24, [&] { return random_.Normal(5); });
    moments_ = {Eigen::VectorXf::Constant(kInputs, 3), {causes * causes.transpose()}};
  }

  Weights Round(float max_noise) const {
    return RoundConv(weight_, Tensor::Filled({kOutputs}, 0),
                     {std::vector(kInputs, 1.F), std::vector(kInputs, 100.F)}, moments_, max_noise);
  }

  Random random_{0};
  Tensor weight_ = Tensor::Filled({kOutputs, kInputs, 1, 1}, 0);
  PatchMoments moments_;
};

int ChainOf(const Weights& rounded) {
  const std::vector<float>& whole = rounded.at(".weight").values;
  return LongestSafeChain(std::vector<int8_t>(whole.begin(), whole.end()),
                          RunLayout(kInputs / 4, 1));
}

TEST_F(Rounding, MoreNoiseBuysLongerChains) {
  EXPECT_EQ(ChainOf(Round(0.1F)), 32);
  EXPECT_LT(ChainOf(Round(1e-7F)), 4);
}

TEST_F(Rounding, BeatsPlainRoundingAndKeepsTheMean) {
  const Weights rounded = Round(0.1F);
  double ours = 0;
  double plain = 0;
  for (size_t out = 0; out < kOutputs; ++out) {
    const auto exact = Eigen::VectorXf::Map(&weight_.values[out * kInputs], kInputs);
    const auto whole = Eigen::VectorXf::Map(&rounded.at(".weight").values[out * kInputs], kInputs);
    const float scale = rounded.at(".scale").values[out];
    const auto noise = [&](const Eigen::VectorXf& error) {
      return error.dot(moments_.covariance[0] * error);
    };
    ours += noise(exact - scale * whole);
    plain += noise(exact - scale * (exact / scale).array().round().matrix());
    EXPECT_NEAR(scale * whole.sum() * 103 + rounded.at(".bias").values[out], exact.sum() * 3, 1e-2);
  }
  EXPECT_LT(ours, plain / 3);
}

}  // namespace
}  // namespace pomona
