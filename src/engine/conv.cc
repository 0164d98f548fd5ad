#include "engine/conv.h"

#include <memory>

#include "engine/packed_matrix.h"

namespace pomona {
namespace {

class DirectConv {
 public:
  DirectConv(const ConvParameters& conv, const Kernels& kernels)
      : channels_(static_cast<int>(conv.weight.shape[1])),
        kernel_(static_cast<int>(conv.weight.shape[2])),
        stride_(conv.stride),
        padding_(conv.padding),
        activation_(conv.activation),
        weights_(kernels, kernel_ * kernel_ * channels_, static_cast<int>(conv.weight.shape[0])),
        bias_(Padded(conv.bias.values, kernels)),
        zeros_(static_cast<size_t>(kernel_) * channels_) {
    const float* source = conv.weight.values.data();
    for (int out = 0; out < conv.weight.shape[0]; ++out) {
      const Rows column = weights_.Column(out);
      for (int in = 0; in < channels_; ++in) {
        for (int tap = 0; tap < kernel_ * kernel_; ++tap) *column[tap * channels_ + in] = *source++;
      }
    }
  }

  void Run(std::span<const FeatureMap> inputs, const FeatureMap& out, Workspace& work) const {
    const int panels = weights_.PanelCount();
    const int block = BlockPixels(out.Pixels(), work.pool.Size());
    work.pool.ParallelFor(DivideUp(out.Pixels(), block) * panels, [&](int task, int thread) {
      const int first = task / panels * block;
      const int panel = task % panels;
      Product product = weights_.Times({}, std::min(block, out.Pixels() - first), panel);
      if (kernel_ == 1 && stride_ == 1) {
        product.left = inputs[0].pixels.From(first);
      } else {
        GatherRuns(inputs[0], out.width, first, work.scratch[thread], product);
      }
      const int column = weights_.FirstColumn(panel);
      product.epilogue = EpilogueAt(first, column, bias_, activation_, inputs);
      product.out = out.pixels.From(first, column);
      work.kernels.multiply(product);
    });
  }

 private:
  // Large enough to repay fetching a panel of weights, and small enough to give every thread
  // several tasks. A multiple of 30 fills tiles of 6 and of 10 rows.
  int BlockPixels(int pixels, int threads) const {
    const int blocks =
        std::max(DivideUp(pixels, 240), DivideUp(4 * threads, weights_.PanelCount()));
    return RoundUp(DivideUp(pixels, blocks), 30);
  }

  // Points each tap at its pixel, or at zeros beyond the edge. Pixels of few channels would make
  // tiny runs, so where they lie back to back a whole row of the kernel is one run.
  void GatherRuns(const FeatureMap& in, int out_width, int first, Workspace::Scratch& scratch,
                  Product& product) const {
    const int run_taps = channels_ < 16 && in.pixels.pitch == channels_ ? kernel_ : 1;
    product.run_count = kernel_ * kernel_ / run_taps;
    product.run_length = run_taps * channels_;
    const size_t run_total = static_cast<size_t>(product.rows) * product.run_count;
    if (scratch.pointers.size() < run_total) scratch.pointers.resize(run_total);
    product.runs = scratch.pointers.data();
    float* spare = run_taps > 1 ? scratch.floats.AtLeast(run_total * product.run_length) : nullptr;

    const float** run = scratch.pointers.data();
    for (int row = 0, out_y = first / out_width, out_x = first % out_width; row < product.rows;
         ++row) {
      const int top = out_y * stride_ - padding_;
      const int left = out_x * stride_ - padding_;
      const bool inside =
          in.Contains(top, left) && in.Contains(top + kernel_ - 1, left + kernel_ - 1);
      for (int y = top; y < top + kernel_; ++y) {
        for (int x = left; x < left + kernel_; x += run_taps) {
          *run++ = inside ? in.At(y, x) : EdgeRun(in, y, x, run_taps, spare);
        }
      }
      if (++out_x == out_width) {
        out_x = 0;
        ++out_y;
      }
    }
  }

  // A run that is partly inside is put together in `spare`.
  const float* EdgeRun(const FeatureMap& in, int y, int x, int taps, float*& spare) const {
    if (in.Contains(y, x) && in.Contains(y, x + taps - 1)) return in.At(y, x);
    if (taps == 1 || y < 0 || y >= in.height) return zeros_.data();
    const float* run = spare;
    for (int tap = x; tap < x + taps; ++tap) {
      spare = std::copy_n(in.Contains(y, tap) ? in.At(y, tap) : zeros_.data(), channels_, spare);
    }
    return run;
  }

  int channels_;
  int kernel_;
  int stride_;
  int padding_;
  Activation activation_;
  PackedMatrix weights_;  // rows run over (y, x, channel)
  std::vector<float> bias_;
  std::vector<float> zeros_;
};

}  // namespace

Operator MakeDirectConv(const ConvParameters& conv, const Kernels& kernels) {
  return std::bind_front(&DirectConv::Run, std::make_shared<const DirectConv>(conv, kernels));
}

Operator MakeConv(const ConvParameters& conv, const Kernels& kernels) {
  const Dimensions& shape = conv.weight.shape;
  // With fewer channels the transforms cost more than they save.
  const bool suits_winograd =
      shape[2] == 3 && conv.stride == 1 && conv.padding == 1 && std::min(shape[0], shape[1]) >= 16;
  return suits_winograd ? MakeWinogradConv(conv, kernels) : MakeDirectConv(conv, kernels);
}

}  // namespace pomona
