#include "train/torch/norm_silu.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "core/arithmetic.h"
#include "train/norm_kernels.h"
#include "train/torch/parallel.h"

namespace pomona {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Rows of the tensor that holds one value of each kind for each channel.
enum Coefficient : uint8_t {
  kMean,
  kInverseDeviation,
  kFactor,
  kShift,
  kSlope,
  kOffset,
  kCoefficients
};

Rows MatrixRows(const at::Tensor& matrix) { return {FloatsOf(matrix), matrix.size(-1)}; }

NormCoefficients Pointers(const at::Tensor& coefficients) {
  const Rows rows = MatrixRows(coefficients);
  return {rows[kMean], rows[kFactor], rows[kShift], rows[kSlope], rows[kOffset]};
}

// Cuts a batch's pixels into blocks of a size that the thread count has no bearing on.
class Blocks {
 public:
  explicit Blocks(const at::Tensor& x)
      : channels_(static_cast<int>(x.size(1))),
        pixels_(x.numel() / channels_),
        block_(DivideUp(8192, channels_)) {}

  int Channels() const { return channels_; }
  double Pixels() const { return static_cast<double>(pixels_); }

  // Calls task(first, count). Each thread goes backwards through its share, so that it starts on
  // what a Sum has just left in its cache.
  template <typename Task>
  void ForEach(const Task& task) const {
    const int threads = at::get_num_threads();
    TorchParallelFor(threads, [&](int64_t thread) {
      for (int64_t index = Count() * (thread + 1) / threads;
           index-- > Count() * thread / threads;) {
        task(index * block_, Length(index));
      }
    });
  }

  // Adds up, in doubles, the two rows of sums that task(first, count, sums) gives for each block.
  template <typename Task>
  std::vector<double> Sum(const Task& task) const {
    const int64_t groups = std::min<int64_t>(Count(), 64);
    const size_t width = 2 * static_cast<size_t>(channels_);
    std::vector<std::vector<double>> totals(groups, std::vector<double>(width));
    const auto add = [](auto& total, const auto& part) {
      std::ranges::transform(total, part, total.begin(), std::plus());
    };
    TorchParallelFor(groups, [&](int64_t group) {
      std::vector<float> sums(width);
      for (int64_t index = Count() * group / groups; index < Count() * (group + 1) / groups;
           ++index) {
        task(index * block_, Length(index), Rows{sums.data(), channels_});
        add(totals[group], sums);
      }
    });
    for (int64_t group = 1; group < groups; ++group) add(totals[0], totals[group]);
    return totals[0];
  }

 private:
  int64_t Count() const { return DivideUp(pixels_, block_); }
  int Length(int64_t index) const {
    return static_cast<int>(std::min(block_, pixels_ - index * block_));
  }

  int channels_;
  int64_t pixels_;
  int64_t block_;
};

// Also updates the running statistics.
at::Tensor MeasureBatch(const at::Tensor& x, const Node& norm, const TorchWeights& weights) {
  const Blocks blocks(x);
  const int channels = blocks.Channels();
  const Rows pixels = PixelsOf(x);
  const float* origin = pixels[x.size(2) / 2 * x.size(3) + x.size(3) / 2];  // a typical pixel
  const std::vector<double> sums = blocks.Sum([&](int64_t first, int count, Rows out) {
    SumMoments(pixels.From(first), count, channels, origin, out);
  });

  const auto values = [&](const char* suffix) { return FloatsOf(weights.at(norm.name + suffix)); };
  const float* scale = values(".weight");
  const float* bias = values(".bias");
  float* running_mean = values(".running_mean");
  float* running_variance = values(".running_var");
  at::Tensor coefficients = x.new_empty({kCoefficients, channels});
  const Rows out = MatrixRows(coefficients);
  for (int c = 0; c < channels; ++c) {
    const double offset = sums[c] / blocks.Pixels();
    const double variance = std::max(0.0, sums[channels + c] / blocks.Pixels() - offset * offset);
    out[kMean][c] = static_cast<float>(origin[c] + offset);
    out[kInverseDeviation][c] = static_cast<float>(1 / std::sqrt(variance + norm.epsilon));
    out[kFactor][c] = scale[c] * out[kInverseDeviation][c];
    out[kShift][c] = bias[c] - out[kMean][c] * out[kFactor][c];
    const auto unbiased = static_cast<float>(variance * blocks.Pixels() / (blocks.Pixels() - 1));
    running_mean[c] = std::lerp(running_mean[c], out[kMean][c], norm.momentum);
    running_variance[c] = std::lerp(running_variance[c], unbiased, norm.momentum);
  }
  return coefficients;
}

void Apply(const at::Tensor& x, const at::Tensor& coefficients, float* y) {
  const Blocks blocks(x);
  const Rows in = PixelsOf(x);
  const NormCoefficients norm = Pointers(coefficients);
  blocks.ForEach([&](int64_t first, int count) {
    NormSiluForward(in.From(first), Rows{y, blocks.Channels()}.From(first), count,
                    blocks.Channels(), norm);
  });
}

struct NormSiluFunction : torch::autograd::Function<NormSiluFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming): LibTorch's name
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& /*scale*/, const at::Tensor& /*bias*/,
                            const at::Tensor& coefficients) {
    context->save_for_backward({x, coefficients});
    at::Tensor y = NewMaps(x.sizes());
    Apply(x, coefficients, FloatsOf(y));
    return y;
  }

  // NOLINTNEXTLINE(readability-identifier-naming): LibTorch's name
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = WithPixelRows(gradients[0]);
    const Rows x = PixelsOf(saved[0]);
    const Rows dy = PixelsOf(gradient);
    const Blocks blocks(saved[0]);
    const int channels = blocks.Channels();
    const NormCoefficients norm = Pointers(saved[1]);
    const std::vector<double> sums = blocks.Sum([&](int64_t first, int count, Rows out) {
      SumNormGradients(x.From(first), dy.From(first), count, channels, norm, out);
    });

    const Rows rows = MatrixRows(saved[1]);
    const at::Tensor by_parameter = saved[1].new_empty({2, channels});
    float* const d_scale = MatrixRows(by_parameter)[0];
    float* const d_bias = MatrixRows(by_parameter)[1];
    for (int c = 0; c < channels; ++c) {
      d_bias[c] = static_cast<float>(sums[c]);
      d_scale[c] = static_cast<float>(sums[channels + c]) * rows[kInverseDeviation][c];
      const auto share = static_cast<float>(-rows[kFactor][c] / blocks.Pixels());
      rows[kSlope][c] = share * d_scale[c] * rows[kInverseDeviation][c];
      rows[kOffset][c] = share * d_bias[c];
    }
    blocks.ForEach([&](int64_t first, int count) {
      NormSiluBackward(x.From(first), dy.From(first), count, channels, norm);
    });
    return {saved[0].detach(), by_parameter[0], by_parameter[1], {}};
  }
};

}  // namespace

void Recomputable::Release() const { storage_.set_data_ptr_noswap({nullptr, c10::kCPU}); }

void Recomputable::Restore() const {
  if (storage_.data() != nullptr) return;
  storage_.set_data_ptr_noswap(storage_.allocator()->allocate(storage_.nbytes()));
  compute_(static_cast<float*>(storage_.mutable_data()));
}

bool CanFuseNormSilu(const at::Tensor& x) {
  return x.is_cpu() && x.scalar_type() == at::kFloat && x.size(1) % kNormChannelMultiple == 0 &&
         x.numel() > x.size(1) && x.is_contiguous(at::MemoryFormat::ChannelsLast);
}

NormSiluOutput NormSilu(const at::Tensor& x, const Node& norm, const TorchWeights& weights) {
  const at::Tensor data = x.detach();
  const at::Tensor coefficients = MeasureBatch(data, norm, weights);
  const at::Tensor y = NormSiluFunction::apply(x, weights.at(norm.name + ".weight"),
                                               weights.at(norm.name + ".bias"), coefficients);
  return {y, std::make_shared<Recomputable>(
                 y, [data, coefficients](float* out) { Apply(data, coefficients, out); })};
}

}  // namespace pomona
