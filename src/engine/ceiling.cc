#include "engine/ceiling.h"

#include "core/stopwatch.h"
#include "engine/chains.h"
#include "engine/operator.h"
#include "engine/packed_matrix.h"

namespace pomona {

double MeasureCeiling(const Kernels& kernels, bool bytes, int threads) {
  constexpr int kRows = 48;
  constexpr int kRepeats = 200;
  const int depth = 6144 / kernels.panel_width;
  const PackedMatrix weights(kernels, depth, kernels.panel_width);
  const AlignedFloats zeros(depth);
  Workspace work(kernels, threads);
  const double operations =
      2.0 * kRepeats * work.pool.Size() * kRows * depth * kernels.panel_width * (bytes ? 4 : 1);
  double best = 0;
  for (int round = 0; round < 20; ++round) {
    const Stopwatch stopwatch;
    work.pool.ParallelFor(kRepeats * work.pool.Size(), [&](int /*task*/, int thread) {
      Product product = weights.Times({zeros.Data(), 0}, kRows, /*panel=*/0);
      product.epilogue = {.bias = zeros.Data(), .scale = zeros.Data()};
      product.out = {work.scratch[thread].floats.AtLeast(size_t{kRows} * kernels.panel_width),
                     kernels.panel_width};
      product.chain = kChainLimits.front();
      (bytes ? kernels.multiply_bytes : kernels.multiply)(product);
    });
    best = std::max(best, operations / stopwatch.Seconds() / 1e9);
  }
  return best;
}

}  // namespace pomona
