// After Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2015). Bytes are
// transformed into shorts and multiplied exactly, so they lose nothing to it.

#include <array>
#include <limits>
#include <memory>

#include "engine/conv_edges.h"
#include "engine/packed_matrix.h"

namespace pomona {
namespace {

constexpr int kWeightSide = 6;
constexpr int kWeightPlanes = kWeightSide * kWeightSide;
constexpr int kMaxPlanes = WinogradIn(2) * WinogradIn(2);
// The output transform of stride 1 multiplies by -6 along each axis.
constexpr float kGain = 36;

// G, to match simd/winograd-inl.h. At stride 2 the last row serves all four odd inputs.
using WeightTransform = std::array<std::array<float, 3>, kWeightSide>;
constexpr WeightTransform kUnstrided{
    {{1, 0, 0}, {1, 1, 1}, {1, -1, 1}, {1, 2, 4}, {1, -2, 4}, {0, 0, 1}}};
constexpr WeightTransform kStrided{{{0.5F, 0, 0},
                                    {-0.5F, 0, -0.5F},
                                    {-1.F / 6, 0, 1.F / 6},
                                    {1.F / 6, 0, 1.F / 3},
                                    {0, 0, 1},
                                    {0, 1, 0}}};

// G g G^T for one output channel, as [plane][input].
void TransformWeights(const ConvParameters& conv, int out, std::vector<float>& planes) {
  const size_t inputs = conv.Inputs();
  const WeightTransform& transform = conv.stride == 1 ? kUnstrided : kStrided;
  const float factor = conv.stride == 1 && !conv.bytes ? 1 / kGain : 1;
  planes.resize((kWeightPlanes + 12) * inputs);
  const Rows result{planes.data(), static_cast<ptrdiff_t>(inputs)};
  const Rows taps = result.From(kWeightPlanes);
  const Rows line = taps.From(9);
  const float* weight = &conv.weight.values[out * inputs * 9];
  for (size_t in = 0; in < inputs; ++in) {
    for (int tap = 0; tap < 9; ++tap) taps[tap][in] = factor * *weight++;
  }
  const auto mix = [&](std::array<float, 3> by, const float* first, ptrdiff_t pitch, float* to) {
    for (size_t in = 0; in < inputs; ++in)
      to[in] = by[0] * first[in] + by[1] * first[pitch + in] + by[2] * first[2 * pitch + in];
  };
  for (int y = 0; y < kWeightSide; ++y) {
    for (int x = 0; x < 3; ++x) mix(transform[y], taps[x], 3 * taps.pitch, line[x]);
    for (int x = 0; x < kWeightSide; ++x)
      mix(transform[x], line.data, line.pitch, result[y * kWeightSide + x]);
  }
}

// Whether a plane's sum fits in 32 bits for any bytes.
bool CannotOverflow(std::span<const int16_t> weights, int plane) {
  // For each row of B^T: the sum of its magnitudes, and the magnitude of its sum.
  constexpr std::array kMagnitudes{10, 10, 10, 6, 6, 10};
  constexpr std::array kSums{0, 6, 0, 0, 0, 0};
  const int y = plane / kWeightSide;
  const int x = plane % kWeightSide;
  const int64_t largest_input = 255 * (kMagnitudes[y] * kMagnitudes[x] + kSums[y] * kSums[x]) / 2;
  int total = 0;
  for (const int weight : weights) total += std::abs(weight);
  return total * largest_input <= std::numeric_limits<int32_t>::max();
}

class WinogradConv {
 public:
  WinogradConv(const ConvParameters& conv, const Kernels& kernels)
      : channels_(conv.Inputs()),
        words_(conv.bytes ? channels_ / 2 : channels_),
        stride_(conv.stride),
        weights_(kernels, words_, conv.Outputs(), kWeightPlanes),
        edges_(conv, kernels, kGain, /*offset=*/0) {
    std::vector<float> planes;
    std::vector<int16_t> shorts;
    for (int out = 0; out < conv.Outputs(); ++out) {
      TransformWeights(conv, out, planes);
      for (int plane = 0; plane < kWeightPlanes; ++plane) {
        const std::span floats(&planes[static_cast<size_t>(plane) * channels_], channels_);
        if (conv.bytes) {
          shorts.assign(floats.begin(), floats.end());
          is_safe_ = is_safe_ && CannotOverflow(shorts, plane);
          weights_.SetColumn<int16_t>(out, shorts, plane);
        } else {
          weights_.SetColumn<float>(out, floats, plane);
        }
      }
    }
  }

  bool IsSafe() const { return is_safe_; }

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
  static constexpr int kBlockTiles = 60;

  struct Range {
    int begin;
    int end;
  };

  void RunTask(Range tiles, Range panels, std::span<const FeatureMap> inputs, const FeatureMap& out,
               const Kernels& kernels, AlignedFloats& scratch) const {
    const int count = tiles.end - tiles.begin;
    const int across = DivideUp(out.width, kWinogradOut);
    const int side = WinogradIn(stride_);
    const int planes = side * side;
    // An odd number of cache lines between planes spreads them over the cache's sets.
    const auto plane_pitch = [&](ptrdiff_t row) {
      return RoundUp<ptrdiff_t>(count * row, 32) + 16;
    };
    const ptrdiff_t in_row = RoundUp(words_, kernels.lanes);
    const ptrdiff_t in_pitch = plane_pitch(in_row);
    const ptrdiff_t sum_row = kernels.panel_width;
    const Rows transformed{scratch.AtLeast(planes * (in_pitch + plane_pitch(sum_row))), in_pitch};
    const Rows sums{transformed[planes], plane_pitch(sum_row)};

    for (int tile = tiles.begin; tile < tiles.end; ++tile) {
      TransformInput(inputs[0], tile / across, tile % across, kernels,
                     transformed.From(0, (tile - tiles.begin) * in_row));
    }
    const auto multiply = inputs[0].bytes ? kernels.sum_shorts : kernels.sum_floats;
    for (int panel = panels.begin; panel < panels.end; ++panel) {
      for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
          const int matrix =
              std::min(y, kWeightSide - 1) * kWeightSide + std::min(x, kWeightSide - 1);
          Product product =
              weights_.Times({transformed[y * side + x], in_row}, count, panel, matrix);
          product.out = {sums[y * side + x], sum_row};
          multiply(product);
        }
      }
      const int channel = weights_.FirstColumn(panel);
      for (int tile = tiles.begin; tile < tiles.end; ++tile) {
        const int y = tile / across * kWinogradOut;
        const int x = tile % across * kWinogradOut;
        const int pixel = y * out.width + x;
        kernels.winograd_output(stride_, sums.From(0, (tile - tiles.begin) * sum_row),
                                weights_.Width(panel), edges_.EpilogueAt(pixel, channel, inputs),
                                out.From(pixel, channel),
                                {std::min(kWinogradOut, out.height - y),
                                 std::min(kWinogradOut, out.width - x), out.width});
      }
    }
  }

  void TransformInput(const FeatureMap& in, int tile_y, int tile_x, const Kernels& kernels,
                      Rows planes) const {
    const int side = WinogradIn(stride_);
    const int top = tile_y * kWinogradOut * stride_ - 1;
    const int left = tile_x * kWinogradOut * stride_ - 1;
    const bool inside = in.Contains(top, left) && in.Contains(top + side - 1, left + side - 1);
    std::array<const float*, kMaxPlanes> pixels;  // NOLINT(*-member-init): filled just below
    const float** pixel = pixels.data();
    for (int y = top; y < top + side; ++y) {
      for (int x = left; x < left + side; ++x)
        *pixel++ = inside || in.Contains(y, x) ? in.At(y, x) : edges_.Padding();
    }
    if (in.bytes) {
      kernels.winograd_input_bytes(pixels.data(), channels_, planes);
    } else {
      kernels.winograd_input(stride_, pixels.data(), channels_, planes);
    }
  }

  int channels_;
  int words_;  // in a transformed pixel
  int stride_;
  PackedMatrix weights_;  // one matrix for each plane
  ConvEdges edges_;
  bool is_safe_ = true;
};

}  // namespace

Operator MakeWinogradConv(const ConvParameters& conv, const Kernels& kernels) {
  const auto winograd = std::make_shared<const WinogradConv>(conv, kernels);
  return winograd->IsSafe() ? Operator(std::bind_front(&WinogradConv::Run, winograd)) : nullptr;
}

}  // namespace pomona
