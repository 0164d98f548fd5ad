// F(4x4, 3x3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2015).

#include <array>
#include <memory>

#include "engine/conv.h"
#include "engine/packed_matrix.h"

namespace pomona {
namespace {

constexpr int kPlanes = kWinogradIn * kWinogradIn;

// G g, along one axis.
std::array<float, kWinogradIn> TransformWeightLine(float a, float b, float c) {
  return {
      a / 4, -(a + b + c) / 6, -(a - b + c) / 6, (a + 2 * b + 4 * c) / 24, (a - 2 * b + 4 * c) / 24,
      c};
}

class WinogradConv {
 public:
  WinogradConv(const ConvParameters& conv, const Kernels& kernels)
      : channels_(static_cast<int>(conv.weight.shape[1])),
        activation_(conv.activation),
        weights_(kernels, channels_, static_cast<int>(conv.weight.shape[0]), kPlanes),
        bias_(Padded(conv.bias.values, kernels)),
        zeros_(RoundUp(channels_, kernels.lanes)) {
    std::vector<std::array<float, kPlanes>> transformed(channels_);
    const float* g = conv.weight.values.data();
    for (int out = 0; out < conv.weight.shape[0]; ++out) {
      for (auto& planes : transformed) {
        const std::array columns{TransformWeightLine(g[0], g[3], g[6]),
                                 TransformWeightLine(g[1], g[4], g[7]),
                                 TransformWeightLine(g[2], g[5], g[8])};
        for (size_t y = 0; y < kWinogradIn; ++y) {
          std::ranges::copy(TransformWeightLine(columns[0][y], columns[1][y], columns[2][y]),
                            &planes[y * kWinogradIn]);
        }
        g += 9;
      }
      for (int plane = 0; plane < kPlanes; ++plane) {
        const Rows column = weights_.Column(out, plane);
        for (int in = 0; in < channels_; ++in) *column[in] = transformed[in][plane];
      }
    }
  }

  // A task takes a block of tiles through all three stages, so that they stay in its cache. Where
  // a small map has too few blocks, tasks also split the panels, and each transforms the input.
  void Run(std::span<const FeatureMap> inputs, const FeatureMap& out, Workspace& work) const {
    const int threads = work.pool.Size();
    const int tiles = DivideUp(out.height, kWinogradOut) * DivideUp(out.width, kWinogradOut);
    int blocks = DivideUp(tiles, kBlockTiles);
    if (blocks >= threads) blocks = std::min(RoundUp(blocks, threads), tiles);
    const int panels = weights_.PanelCount();
    const int groups = std::min(DivideUp(threads, blocks), panels);
    work.pool.ParallelFor(blocks * groups, [&](int task, int thread) {
      const int64_t block = task / groups;
      const int group = task % groups;
      RunTask({static_cast<int>(tiles * block / blocks),
               static_cast<int>(tiles * (block + 1) / blocks)},
              {panels * group / groups, panels * (group + 1) / groups}, inputs, out, work.kernels,
              work.scratch[thread].floats);
    });
  }

 private:
  static constexpr int kBlockTiles = 30;

  struct Range {
    int begin;
    int end;
  };

  void RunTask(Range tiles, Range panels, std::span<const FeatureMap> inputs, const FeatureMap& out,
               const Kernels& kernels, AlignedFloats& scratch) const {
    const int count = tiles.end - tiles.begin;
    const int across = DivideUp(out.width, kWinogradOut);
    // An odd number of cache lines between planes spreads them over the cache's sets.
    const auto plane_pitch = [&](ptrdiff_t row) {
      return RoundUp<ptrdiff_t>(count * row, 32) + 16;
    };
    const ptrdiff_t in_row = std::ssize(zeros_);
    const ptrdiff_t in_pitch = plane_pitch(in_row);
    const ptrdiff_t sum_row = weights_.Width(0);
    const Rows transformed{scratch.AtLeast(kPlanes * (in_pitch + plane_pitch(sum_row))), in_pitch};
    const Rows sums{transformed[kPlanes], plane_pitch(sum_row)};

    for (int tile = tiles.begin; tile < tiles.end; ++tile) {
      std::array<const float*, kPlanes> pixels{};
      for (int index = 0; index < kPlanes; ++index) {
        const int y = tile / across * kWinogradOut - 1 + index / kWinogradIn;
        const int x = tile % across * kWinogradOut - 1 + index % kWinogradIn;
        pixels[index] = inputs[0].Contains(y, x) ? inputs[0].At(y, x) : zeros_.data();
      }
      kernels.winograd_input(pixels.data(), channels_,
                             transformed.From(0, (tile - tiles.begin) * in_row));
    }
    for (int panel = panels.begin; panel < panels.end; ++panel) {
      for (int plane = 0; plane < kPlanes; ++plane) {
        Product product = weights_.Times({transformed[plane], in_row}, count, panel, plane);
        product.out = {sums[plane], sum_row};
        kernels.multiply(product);
      }
      const int channel = weights_.FirstColumn(panel);
      for (int tile = tiles.begin; tile < tiles.end; ++tile) {
        const int y = tile / across * kWinogradOut;
        const int x = tile % across * kWinogradOut;
        const int pixel = y * out.width + x;
        kernels.winograd_output(sums.From(0, (tile - tiles.begin) * sum_row), weights_.Width(panel),
                                EpilogueAt(pixel, channel, bias_, activation_, inputs),
                                out.pixels.From(pixel, channel),
                                std::min(kWinogradOut, out.height - y),
                                std::min(kWinogradOut, out.width - x), out.width);
      }
    }
  }

  int channels_;
  Activation activation_;
  PackedMatrix weights_;  // one matrix for each plane
  std::vector<float> bias_;
  std::vector<float> zeros_;
};

}  // namespace

Operator MakeWinogradConv(const ConvParameters& conv, const Kernels& kernels) {
  return std::bind_front(&WinogradConv::Run, std::make_shared<const WinogradConv>(conv, kernels));
}

}  // namespace pomona
