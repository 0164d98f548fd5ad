#include "engine/pooling.h"

#include <cmath>

namespace pomona {
namespace {

using Inputs = std::span<const FeatureMap>;

// Combines `count` rows into `total`.
void FoldRows(const Kernels& kernels, Combine how, Rows rows, int count, int channels,
              float* total) {
  std::copy_n(rows.data, channels, total);
  kernels.combine(how, {total, 0}, rows.From(1), {total, 0}, count - 1, channels);
}

}  // namespace

// A square maximum is a maximum down the columns, then one along the row.
Operator MakeMaxPool(int kernel) {
  return [reach = kernel / 2](Inputs in, const FeatureMap& out, Workspace& work) {
    const int pitch = RoundUp(out.Words(), work.kernels.lanes);
    const auto larger = [&](Rows a, Rows b, Rows result, int count) {
      work.kernels.combine(out.bytes ? Combine::kMaxOfBytes : Combine::kMax, a, b, result, count,
                           out.Words());
    };
    work.pool.ParallelFor(out.height, [&](int y, int thread) {
      const Rows columns{
          work.scratch[thread].floats.AtLeast(static_cast<size_t>(out.width) * pitch), pitch};
      const auto source = [&](int line) { return in[0].pixels.From(ptrdiff_t{line} * out.width); };
      const int top = std::max(0, y - reach);
      for (int line = top; line <= std::min(out.height - 1, y + reach); ++line) {
        larger(line == top ? source(line) : columns, source(line), columns, out.width);
      }
      const Rows result = out.pixels.From(ptrdiff_t{y} * out.width);
      larger(columns, columns, result, out.width);
      for (int shift = 1; shift <= std::min(reach, out.width - 1); ++shift) {
        larger(result, columns.From(shift), result, out.width - shift);
        larger(result.From(shift), columns, result.From(shift), out.width - shift);
      }
    });
  };
}

// Blocks do not depend on the thread count, so neither does the order of the additions.
Operator MakeSpaceReduction(bool maximum) {
  return [maximum](Inputs in, const FeatureMap& out, Workspace& work) {
    const Combine how = maximum ? Combine::kMax : Combine::kAdd;
    const int pixels = in[0].Pixels();
    const int block = LightBlock(in[0]);
    const int blocks = DivideUp(pixels, block);
    const int pitch = RoundUp(out.channels, work.kernels.lanes);
    const Rows partial{work.scratch[0].floats.AtLeast(static_cast<size_t>(blocks) * pitch), pitch};
    work.ForBlocks(pixels, block, [&](int first, int count, int /*thread*/) {
      FoldRows(work.kernels, how, in[0].pixels.From(first), count, out.channels,
               partial[first / block]);
    });
    FoldRows(work.kernels, how, partial, blocks, out.channels, out.pixels.data);
    if (maximum) return;
    for (float& sum : std::span(out.pixels.data, out.channels)) sum /= static_cast<float>(pixels);
  };
}

Operator MakeNormalize(float epsilon) {
  return [epsilon](Inputs in, const FeatureMap& out, Workspace& work) {
    // A sum for each channel, so that the compiler can vectorise the loop.
    std::vector<double> sums(out.channels);
    std::vector<double> squares(out.channels);
    for (int pixel = 0; pixel < out.Pixels(); ++pixel) {
      for (int channel = 0; channel < out.channels; ++channel) {
        const double value = in[0].pixels[pixel][channel];
        sums[channel] += value;
        squares[channel] += value * value;
      }
    }
    const double count = static_cast<double>(out.Pixels()) * out.channels;
    const double mean = std::reduce(sums.begin(), sums.end()) / count;
    const double variance = std::reduce(squares.begin(), squares.end()) / count - mean * mean;
    const double factor = 1 / std::sqrt(std::max(variance, 0.0) + epsilon);
    const int padded = RoundUp(out.channels, work.kernels.lanes);
    const std::vector<float> factors(padded, static_cast<float>(factor));
    const std::vector<float> shifts(padded, static_cast<float>(-mean * factor));
    work.kernels.affine(in[0].pixels, out.pixels, out.Pixels(), out.channels, factors.data(),
                        shifts.data(), Activation::kNone);
  };
}

}  // namespace pomona
