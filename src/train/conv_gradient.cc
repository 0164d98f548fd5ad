#include "train/conv_gradient.h"

#include <memory>

#include "engine/packed_matrix.h"

namespace pomona {
namespace {

// Inputs and outputs swapped, and the kernel turned by half a turn.
Tensor Reversed(const Tensor& weight) {
  const int64_t outs = weight.shape[0];
  const int64_t ins = weight.shape[1];
  const int64_t taps = weight.shape[2] * weight.shape[3];
  Tensor reversed = Tensor::Filled({ins, outs, weight.shape[2], weight.shape[3]}, 0);
  for (int64_t out = 0; out < outs; ++out) {
    for (int64_t in = 0; in < ins; ++in) {
      const float* kernel = &weight.values[(out * ins + in) * taps];
      std::reverse_copy(kernel, kernel + taps, &reversed.values[(in * outs + out) * taps]);
    }
  }
  return reversed;
}

// At stride 2, which taps reach an input pixel depends on whether its row and column are odd. So
// each of the four phases is a small convolution of its own, and no zero is ever multiplied.
class StridedGradient {
 public:
  StridedGradient(const Tensor& weight, const Kernels& kernels)
      : channels_(static_cast<int>(weight.shape[0])), zeros_(channels_) {
    for (int phase = 0; phase < 4; ++phase)
      phases_.push_back(MakePhase(weight, phase / 2, phase % 2, kernels));
  }

  void Run(std::span<const FeatureMap> inputs, const FeatureMap& out, Workspace& work) const {
    const FeatureMap& in = inputs[0];
    work.pool.ParallelFor(out.height, [&](int y, int thread) {
      for (const int odd_x : {0, 1}) {
        const Phase& phase = phases_[y % 2 * 2 + odd_x];
        std::vector<const float*>& runs = work.scratch[thread].pointers;
        runs.clear();
        for (int x = 0; x < in.width; ++x) {
          for (const Tap& tap : phase.taps) {
            runs.push_back(in.Contains(y / 2 + tap.dy, x + tap.dx)
                               ? in.At(y / 2 + tap.dy, x + tap.dx)
                               : zeros_.data());
          }
        }
        for (int panel = 0; panel < phase.weights.PanelCount(); ++panel) {
          Product product = phase.weights.Times({}, in.width, panel);
          product.runs = runs.data();
          product.run_count = static_cast<int>(phase.taps.size());
          product.run_length = channels_;
          product.out = {out.At(y, odd_x) + phase.weights.FirstColumn(panel), 2 * out.pixels.pitch};
          work.kernels.multiply(product);
        }
      }
    });
  }

 private:
  struct Tap {
    int dy;  // from the output pixel over the input's 2x2 block
    int dx;
    int index;  // in the kernel
  };
  struct Phase {
    std::vector<Tap> taps;
    PackedMatrix weights;
  };

  Phase MakePhase(const Tensor& weight, int odd_y, int odd_x, const Kernels& kernels) const {
    const auto ins = static_cast<int>(weight.shape[1]);
    const auto kernel = static_cast<int>(weight.shape[2]);
    std::vector<Tap> taps;
    for (int index = 0; index < kernel * kernel; ++index) {
      const int y = odd_y + kernel / 2 - index / kernel;
      const int x = odd_x + kernel / 2 - index % kernel;
      if (y % 2 == 0 && x % 2 == 0) taps.push_back({y / 2, x / 2, index});
    }
    PackedMatrix packed(kernels, static_cast<int>(taps.size()) * channels_, ins);
    for (int in = 0; in < ins; ++in) {
      const Rows column = packed.Column(in);
      for (int tap = 0; tap < std::ssize(taps); ++tap) {
        for (int out = 0; out < channels_; ++out) {
          *column[tap * channels_ + out] =
              weight.values[(out * ins + in) * kernel * kernel + taps[tap].index];
        }
      }
    }
    return {std::move(taps), std::move(packed)};
  }

  int channels_;  // of the output gradient
  std::vector<float> zeros_;
  std::vector<Phase> phases_;
};

}  // namespace

Operator MakeInputGradient(const Tensor& weight, int stride, const Kernels& kernels) {
  if (stride == 2)
    return std::bind_front(&StridedGradient::Run,
                           std::make_shared<const StridedGradient>(weight, kernels));
  const Tensor no_bias = Tensor::Filled({weight.shape[1]}, 0);
  return MakeConv({Reversed(weight), no_bias, 1, static_cast<int>(weight.shape[2] / 2)}, kernels);
}

}  // namespace pomona
