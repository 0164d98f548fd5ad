#include "engine/conv.h"

#include <memory>

#include "engine/chains.h"
#include "engine/conv_edges.h"
#include "engine/packed_matrix.h"

namespace pomona {
namespace {

// Packs the weights. Bytes are also returned, as [output][y][x][channel].
template <typename Number>
std::vector<Number> Pack(const ConvParameters& conv, PackedMatrix& packed) {
  const int taps = conv.Kernel() * conv.Kernel();
  const int inputs = conv.Inputs();
  const size_t depth = static_cast<size_t>(taps) * inputs;
  const size_t pitch = conv.bytes ? depth : 0;
  std::vector<Number> ordered(depth + pitch * (conv.Outputs() - 1));
  for (int out = 0; out < conv.Outputs(); ++out) {
    const float* source = &conv.weight.values[out * depth];
    Number* const column = &ordered[out * pitch];
    for (int tap = 0; tap < taps; ++tap) {
      for (int in = 0; in < inputs; ++in)
        column[tap * inputs + in] = static_cast<Number>(source[in * taps + tap]);
    }
    packed.SetColumn<Number>(out, {column, depth});
  }
  return ordered;
}

class DirectConv {
 public:
  DirectConv(const ConvParameters& conv, const Kernels& kernels)
      : words_(WordsOf(conv.Inputs(), conv.bytes.has_value())),
        kernel_(conv.Kernel()),
        stride_(conv.stride),
        padding_(conv.padding),
        layout_(words_, kernel_),
        weights_(kernels, layout_.count * layout_.words, conv.Outputs()),
        edges_(conv, kernels, /*gain=*/1, kernels.byte_offset) {
    if (conv.bytes) {
      chain_ = LongestSafeChain(Pack<int8_t>(conv, weights_), layout_);
    } else {
      Pack<float>(conv, weights_);
    }
  }

  // A task takes a block of pixels through several panels, while the block is in its cache.
  void Run(std::span<const FeatureMap> inputs, const FeatureMap& out, Workspace& work) const {
    const int panels = weights_.PanelCount();
    const int wanted_tasks = kTasksPerThread * work.pool.Size();
    const int block = BlockPixels(out.Pixels(), wanted_tasks);
    const int blocks = DivideUp(out.Pixels(), block);
    const int group_panels = std::max(DivideUp(panels, DivideUp(wanted_tasks, blocks)),
                                      DivideUp(kMinGroupColumns, work.kernels.panel_width));
    const int groups = DivideUp(panels, group_panels);
    const auto multiply = inputs[0].bytes ? work.kernels.multiply_bytes : work.kernels.multiply;
    work.pool.ParallelFor(blocks * groups, [&](int task, int thread) {
      const int first = task / groups * block;
      const int rows = std::min(block, out.Pixels() - first);
      const bool pointwise = kernel_ == 1 && stride_ == 1;
      const float* const* runs =
          pointwise ? nullptr : GatherRuns(inputs[0], out.width, first, rows, work.scratch[thread]);
      const int first_panel = task % groups * group_panels;
      for (int panel = first_panel; panel < std::min(first_panel + group_panels, panels); ++panel) {
        const int column = weights_.FirstColumn(panel);
        Product product =
            weights_.Times(pointwise ? inputs[0].pixels.From(first) : Rows{}, rows, panel);
        product.runs = runs;
        product.run_count = layout_.count;
        product.run_length = layout_.words;
        product.chain = chain_;
        product.epilogue = edges_.EpilogueAt(first, column, inputs);
        product.out = out.From(first, column);
        multiply(product);
      }
    });
  }

 private:
  static constexpr int kMaxBlockPixels = 420;
  static constexpr int kTasksPerThread = 8;
  // Two threads must not write to one cache line of bytes.
  static constexpr int kMinGroupColumns = 64;

  // Large enough to repay fetching a panel of weights, and small enough to stay in the cache and to
  // give every thread several tasks. A multiple of 6 fills the usual tiles.
  int BlockPixels(int pixels, int wanted_tasks) const {
    const int groups = DivideUp(weights_.PaddedColumns(), kMinGroupColumns);
    const int blocks = std::max(DivideUp(pixels, kMaxBlockPixels), DivideUp(wanted_tasks, groups));
    return RoundUp(DivideUp(pixels, blocks), 6);
  }

  // Points each run at its pixels, or at padding beyond the edge.
  const float* const* GatherRuns(const FeatureMap& in, int out_width, int first, int rows,
                                 Workspace::Scratch& scratch) const {
    const size_t run_total = static_cast<size_t>(rows) * layout_.count;
    if (scratch.pointers.size() < run_total) scratch.pointers.resize(run_total);
    float* spare = layout_.taps > 1 ? scratch.floats.AtLeast(run_total * layout_.words) : nullptr;
    const float** run = scratch.pointers.data();
    for (int pixel = first; pixel < first + rows;) {
      const int out_x = pixel % out_width;
      const int count = std::min(out_width - out_x, first + rows - pixel);
      const int top = pixel / out_width * stride_ - padding_;
      for (int y = top; y < top + kernel_; ++y) {
        for (int x = 0; x < kernel_; x += layout_.taps)
          GatherLine(in, y, out_x * stride_ - padding_ + x, count, run++, spare);
      }
      run += ptrdiff_t{count - 1} * layout_.count;
      pixel += count;
    }
    return scratch.pointers.data();
  }

  // One run of each of `count` neighbouring outputs. Runs that are partly inside, or whose pixels
  // do not lie back to back, are put together in `spare`.
  void GatherLine(const FeatureMap& in, int y, int x, int count, const float** run,
                  float*& spare) const {
    const int taps = layout_.taps;
    const int stride = stride_;
    const int run_count = layout_.count;
    const bool line_inside = y >= 0 && y < in.height;
    const int last_whole =
        line_inside && (taps == 1 || in.pixels.pitch == words_) ? in.width - taps : -1;
    const Rows line = in.pixels.From(line_inside ? ptrdiff_t{y} * in.width : 0);
    for (; count > 0; --count, x += stride, run += run_count) {
      if (x >= 0) {
        const float* pixel = line[x];
        for (; count > 1 && x <= last_whole;
             --count, x += stride, run += run_count, pixel += stride * line.pitch)
          *run = pixel;
      }
      if (x >= 0 && x <= last_whole) {
        *run = line[x];
      } else if (taps == 1 || !line_inside) {
        *run = edges_.Padding();
      } else {
        *run = spare;
        for (int tap = x; tap < x + taps; ++tap)
          spare = std::copy_n(in.Contains(y, tap) ? line[tap] : edges_.Padding(), words_, spare);
      }
    }
  }

  int words_;  // in a pixel of the input
  int kernel_;
  int stride_;
  int padding_;
  RunLayout layout_;
  int chain_ = 1;
  PackedMatrix weights_;
  ConvEdges edges_;
};

}  // namespace

Operator MakeDirectConv(const ConvParameters& conv, const Kernels& kernels) {
  return std::bind_front(&DirectConv::Run, std::make_shared<const DirectConv>(conv, kernels));
}

bool SuitsWinograd(const ConvParameters& conv) {
  if (conv.Kernel() != 3 || conv.padding != 1) return false;
  // With few channels the transforms cost more than they save.
  if (conv.bytes) return conv.stride == 1 && conv.Inputs() % 32 == 0 && conv.Outputs() >= 32;
  if (conv.stride == 1) return conv.Inputs() >= 12 && conv.Outputs() >= 16;
  // The widest layers have the smallest maps, where fetching four times the weights takes too long.
  return conv.stride == 2 && conv.Inputs() >= 16 && conv.Inputs() * conv.Outputs() <= 256 * 256;
}

Operator MakeConv(const ConvParameters& conv, const Kernels& kernels) {
  const Operator winograd = SuitsWinograd(conv) ? MakeWinogradConv(conv, kernels) : nullptr;
  return winograd ? winograd : MakeDirectConv(conv, kernels);
}

}  // namespace pomona
