#include "quantize/rounding.h"

#include <Eigen/Cholesky>
#include <array>

#include "core/arithmetic.h"
#include "core/error.h"
#include "engine/chains.h"

namespace pomona {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

// One block of the inputs' covariance, as U diag(variance) U^T with ones on the diagonal of the
// upper triangle U. Column j of U says how earlier weights' errors bear on weight j.
struct Feedback {
  MatrixXf covariance;
  MatrixXf upper;
  VectorXf variance;
};

std::vector<Feedback> Factorize(const PatchMoments& moments, const VectorXf& steps) {
  // Few patches understate some directions' variance; errors must not be piled into those.
  constexpr float kDamping = 0.01F;
  constexpr float kRoundingVariance = 1.F / 12;  // of the inputs, in bytes
  std::vector<Feedback> blocks;
  Index first = 0;
  for (const MatrixXf& covariance : moments.covariance) {
    const VectorXf to_bytes = steps.segment(first, covariance.rows()).cwiseInverse();
    first += covariance.rows();
    MatrixXf damped = to_bytes.asDiagonal() * covariance * to_bytes.asDiagonal();
    damped.diagonal().array() += kRoundingVariance + kDamping * damped.diagonal().mean();
    const Eigen::LLT<MatrixXf> factor(damped.reverse());
    if (factor.info() != Eigen::Success)
      throw Error("the model's feature maps are too extreme to quantise");
    const MatrixXf upper = MatrixXf(factor.matrixL()).reverse();
    blocks.push_back({std::move(damped), upper * upper.diagonal().cwiseInverse().asDiagonal(),
                      upper.diagonal().cwiseAbs2()});
  }
  return blocks;
}

// For each output channel: something for each half of a word, for positive and negative weights.
struct BySum {
  std::array<ArrayXf, 2> positive;
  std::array<ArrayXf, 2> negative;
};

size_t HalfOf(Index column) { return column / 2 % 2; }

// Where the chain that starts at `column` ends.
Index ChainEnd(Index column, const RunLayout& layout, int chain_words) {
  const Index run = Index{4} * layout.words;
  return std::min(column + Index{4} * chain_words, (column / run + 1) * run);
}

BySum Demand(const MatrixXf& weights, Index first, Index end) {
  const ArrayXf zero = ArrayXf::Zero(weights.rows());
  BySum demand{{zero, zero}, {zero, zero}};
  for (Index column = first; column < end; ++column) {
    demand.positive[HalfOf(column)] += weights.col(column).array().max(0);
    demand.negative[HalfOf(column)] -= weights.col(column).array().min(0);
  }
  return demand;
}

// The finest scale of each row at which nothing has to give way.
ArrayXf SafeScale(const MatrixXf& weights, const RunLayout& layout, int chain_words) {
  ArrayXf scale = weights.cwiseAbs().rowwise().maxCoeff() / kMaxWholeWeight;
  for (Index first = 0; first < weights.cols(); first = ChainEnd(first, layout, chain_words)) {
    const BySum demand = Demand(weights, first, ChainEnd(first, layout, chain_words));
    scale = scale.max(
        demand.positive[0].max(demand.positive[1]).max(demand.negative[0]).max(demand.negative[1]) /
        kChainBudget);
  }
  return scale.max(1e-30F);
}

// Rounds the columns in order. Where a chain asks for more than its budget, its weights shrink in
// proportion, and that error is passed on like any other.
class ChainRounder {
 public:
  ChainRounder(const MatrixXf& weights, const RunLayout& layout, int chain_words)
      : weights_(weights), layout_(layout), chain_words_(chain_words) {}

  ArrayXf Round(Index column, const ArrayXf& target) {
    if (column == chain_end_) {
      chain_end_ = ChainEnd(column, layout_, chain_words_);
      demand_ = Demand(weights_, column, chain_end_);
      const ArrayXf full = ArrayXf::Constant(weights_.rows(), kChainBudget);
      budget_ = {{full, full}, {full, full}};
    }
    const size_t half = HalfOf(column);
    return Spend(target.max(0), weights_.col(column).array().max(0), demand_.positive[half],
                 budget_.positive[half]) -
           Spend((-target).max(0), (-weights_.col(column).array()).max(0), demand_.negative[half],
                 budget_.negative[half]);
  }

 private:
  static ArrayXf Spend(const ArrayXf& wanted, const ArrayXf& planned, ArrayXf& demand,
                       ArrayXf& budget) {
    demand -= planned;
    const ArrayXf share = (budget / (demand + wanted).max(1e-6F)).min(1);
    const ArrayXf spent = (wanted * share).rint().min(budget).min(kMaxWholeWeight);
    budget -= spent;
    return spent;
  }

  const MatrixXf& weights_;
  RunLayout layout_;
  int chain_words_;
  Index chain_end_ = 0;
  BySum demand_;  // of the chain's weights still to come
  BySum budget_;
};

struct Rounded {
  MatrixXf whole;  // [outputs, depth]
  ArrayXf scale;
  ArrayXf noise;  // the variance that rounding adds to each output
};

Rounded RoundAt(const MatrixXf& unscaled, const ArrayXf& scale, const std::vector<Feedback>& blocks,
                const RunLayout& layout, int chain_words) {
  constexpr Index kBatch = 48;  // columns whose feedback from earlier batches is one matrix product
  const MatrixXf weights = unscaled.array().colwise() / scale;
  Rounded rounded{weights, scale, ArrayXf::Zero(scale.size())};
  ChainRounder rounder(weights, layout, chain_words);
  Index first = 0;
  for (const Feedback& block : blocks) {
    const Index size = block.upper.rows();
    MatrixXf errors(weights.rows(), size);
    for (Index batch = 0; batch < size; batch += kBatch) {
      const Index count = std::min(kBatch, size - batch);
      const MatrixXf targets = weights.middleCols(first + batch, count) +
                               errors.leftCols(batch) * block.upper.block(0, batch, batch, count);
      for (Index done = 0; done < count; ++done) {
        const Index local = batch + done;
        const ArrayXf target = targets.col(done) + errors.middleCols(batch, done) *
                                                       block.upper.col(local).segment(batch, done);
        const ArrayXf whole = rounder.Round(first + local, target);
        rounded.whole.col(first + local) = whole;
        errors.col(local) = weights.col(first + local).array() - whole;
        rounded.noise += block.variance[local] * (target - whole).square();
      }
    }
    first += size;
  }
  rounded.noise *= scale.square();
  return rounded;
}

// A finer scale than the safe one trades clipping for rounding. Each output takes its best.
Rounded RoundBest(const MatrixXf& weights, const std::vector<Feedback>& blocks,
                  const RunLayout& layout, int chain_words) {
  const ArrayXf safe = SafeScale(weights, layout, chain_words);
  Rounded best = RoundAt(weights, safe, blocks, layout, chain_words);
  for (const float share : {0.9F, 0.8F}) {
    const Rounded finer = RoundAt(weights, safe * share, blocks, layout, chain_words);
    for (Index row = 0; row < weights.rows(); ++row) {
      if (finer.noise[row] >= best.noise[row]) continue;
      best.whole.row(row) = finer.whole.row(row);
      best.scale[row] = finer.scale[row];
      best.noise[row] = finer.noise[row];
    }
  }
  return best;
}

// Tried on a sample of the outputs.
int ChooseChain(const MatrixXf& weights, const std::vector<Feedback>& blocks,
                const RunLayout& layout, float max_noise) {
  if (max_noise == 0) return 1;
  const MatrixXf sample =
      weights(Eigen::seq(0, Eigen::last, DivideUp<Index>(weights.rows(), 32)), Eigen::all);
  ArrayXf signal = ArrayXf::Constant(sample.rows(), 1e-30F);
  Index first = 0;
  for (const Feedback& block : blocks) {
    const auto part = sample.middleCols(first, block.upper.rows());
    signal += (part * block.covariance).cwiseProduct(part).rowwise().sum().array();
    first += block.upper.rows();
  }
  for (const int limit : kChainLimits) {
    const int words = layout.ChainWords(limit);
    const float noise = (RoundBest(sample, blocks, layout, words).noise / signal).mean();
    if (noise <= max_noise) return words;
  }
  return 1;
}

}  // namespace

Weights RoundConv(const Tensor& weight, const Tensor& bias, const ByteRange& input,
                  const PatchMoments& moments, float max_noise) {
  const Index outputs = weight.shape[0];
  const Index inputs = weight.shape[1];
  const Index taps = weight.shape[2] * weight.shape[3];
  const auto for_each_tap = [&](const std::vector<float>& values) -> VectorXf {
    return VectorXf::Map(values.data(), inputs).replicate(taps, 1);
  };
  // From (output, column in the product's order) to the place in the tensor.
  const auto place = [&](Index out, Index column) {
    return (out * inputs + column % inputs) * taps + column / inputs;
  };
  const VectorXf steps = for_each_tap(input.step);
  const MatrixXf on_bytes = MatrixXf::NullaryExpr(
      outputs, taps * inputs,
      [&](Index out, Index column) { return weight.values[place(out, column)] * steps[column]; });

  const RunLayout layout(static_cast<int>(inputs / 4), static_cast<int>(weight.shape[2]));
  const std::vector<Feedback> blocks = Factorize(moments, steps);
  const Rounded rounded =
      RoundBest(on_bytes, blocks, layout, ChooseChain(on_bytes, blocks, layout, max_noise));

  const VectorXf mean = moments.mean.cwiseQuotient(steps);
  const ArrayXf shift = (on_bytes * mean).array() -
                        rounded.scale * (rounded.whole * (mean + for_each_tap(input.zero))).array();
  Weights parameters{{".weight", weight},
                     {".bias", bias},
                     {".scale", {{outputs}, {rounded.scale.begin(), rounded.scale.end()}}},
                     {".padding", {{inputs}, input.zero}}};
  ArrayXf::Map(parameters[".bias"].values.data(), outputs) += shift;
  std::vector<float>& whole = parameters[".weight"].values;
  for (Index column = 0; column < rounded.whole.cols(); ++column) {
    // Adding 0 turns -0 into 0, which is what a file gives back.
    for (Index out = 0; out < outputs; ++out)
      whole[place(out, column)] = rounded.whole(out, column) + 0;
  }
  return parameters;
}

}  // namespace pomona
