#include "engine/attention.h"

#include <cmath>
#include <memory>

#include "engine/packed_matrix.h"

namespace pomona {
namespace {

using Inputs = std::span<const FeatureMap>;

// Scores exist for this many queries at a time, so memory grows with the pixels and not their
// square.
constexpr int kQueryBlock = 30;

void Attend(int heads, Inputs in, const FeatureMap& out, Workspace& work) {
  const Kernels& kernels = work.kernels;
  const int pixels = out.Pixels();
  const int depth = out.channels / heads;
  const float scale = 1 / std::sqrt(static_cast<float>(depth));
  PackedMatrix keys(kernels, depth, pixels, heads);
  PackedMatrix values(kernels, pixels, depth, heads);
  work.pool.ParallelFor(heads, [&](int head, int /*thread*/) {
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const Rows key = keys.Column(pixel, head);
      for (int d = 0; d < depth; ++d) *key[d] = scale * in[1].pixels[pixel][head * depth + d];
    }
    for (int d = 0; d < depth; ++d) {
      const Rows value = values.Column(d, head);
      for (int pixel = 0; pixel < pixels; ++pixel)
        *value[pixel] = in[2].pixels[pixel][head * depth + d];
    }
  });

  work.ForBlocks(pixels, kQueryBlock, [&](int first, int count, int thread) {
    const size_t row_floats = keys.PaddedColumns() + values.PaddedColumns();
    const Rows scores{work.scratch[thread].floats.AtLeast(count * row_floats),
                      keys.PaddedColumns()};
    const Rows mixed{scores[count], values.PaddedColumns()};
    for (int head = 0; head < heads; ++head) {
      const ptrdiff_t channel = ptrdiff_t{head} * depth;
      keys.Multiply(kernels, in[0].pixels.From(first, channel), count, scores, head);
      kernels.softmax(scores, count, pixels);
      values.Multiply(kernels, scores, count, mixed, head);
      for (int row = 0; row < count; ++row) {
        std::copy_n(mixed[row], depth, out.pixels[first + row] + channel);
      }
    }
  });
}

// With a = softmax_k(t_k |x_i - b_k|²), e_k = Σ_i a_ik (x_i - b_k) = Σ_i a_ik x_i - b_k Σ_i a_ik.
// Expanding the square likewise leaves two matrix products.
class Encoder {
 public:
  Encoder(const Tensor& codewords, const Tensor& smoothing, const Kernels& kernels)
      : count_(static_cast<int>(codewords.shape[0])),
        depth_(static_cast<int>(codewords.shape[1])),
        codewords_(codewords.values),
        smoothing_(smoothing.values),
        packed_(kernels, depth_, count_) {
    for (int word = 0; word < count_; ++word) {
      const float* codeword = Codeword(word);
      for (int d = 0; d < depth_; ++d) *packed_.Column(word)[d] = codeword[d];
      squared_lengths_.push_back(SquaredLength(codeword));
    }
  }

  void Run(Inputs in, const FeatureMap& out, Workspace& work) const {
    const FeatureMap& x = in[0];
    const int pixels = x.Pixels();
    const size_t floats = static_cast<size_t>(pixels) * (packed_.PaddedColumns() + depth_);
    const Rows shares{work.scratch[0].floats.AtLeast(floats), packed_.PaddedColumns()};
    const Rows transposed{shares[pixels], pixels};
    work.ForBlocks(pixels, 48, [&](int first, int count, int /*thread*/) {
      packed_.Multiply(work.kernels, x.pixels.From(first), count, shares.From(first));
      for (int pixel = first; pixel < first + count; ++pixel) {
        const float squared_length = SquaredLength(x.pixels[pixel]);
        for (int word = 0; word < count_; ++word) {
          float& value = shares[pixel][word];
          value = smoothing_[word] * (squared_length - 2 * value + squared_lengths_[word]);
        }
        for (int d = 0; d < depth_; ++d) transposed[d][pixel] = x.pixels[pixel][d];
      }
      work.kernels.softmax(shares.From(first), count, count_);
    });

    PackedMatrix packed_shares(work.kernels, pixels, count_);
    std::vector<float> totals(count_);
    for (int word = 0; word < count_; ++word) {
      const Rows column = packed_shares.Column(word);
      for (int pixel = 0; pixel < pixels; ++pixel)
        totals[word] += *column[pixel] = shares[pixel][word];
    }
    work.ForBlocks(depth_, 30, [&](int first, int count, int /*thread*/) {
      packed_shares.Multiply(work.kernels, transposed.From(first), count, out.pixels.From(first));
      for (int d = first; d < first + count; ++d) {
        for (int word = 0; word < count_; ++word)
          out.pixels[d][word] -= totals[word] * Codeword(word)[d];
      }
    });
  }

 private:
  const float* Codeword(ptrdiff_t word) const { return &codewords_[word * depth_]; }
  float SquaredLength(const float* vector) const {
    return std::transform_reduce(vector, vector + depth_, vector, 0.F);
  }

  int count_;
  int depth_;
  std::vector<float> codewords_;
  std::vector<float> smoothing_;
  std::vector<float> squared_lengths_;
  PackedMatrix packed_;
};

}  // namespace

Operator MakeAttention(int heads) { return std::bind_front(Attend, heads); }

Operator MakeEncode(const Tensor& codewords, const Tensor& smoothing, const Kernels& kernels) {
  return std::bind_front(&Encoder::Run,
                         std::make_shared<const Encoder>(codewords, smoothing, kernels));
}

}  // namespace pomona
