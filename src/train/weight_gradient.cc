#include "train/weight_gradient.h"

#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "engine/aligned_floats.h"
#include "train/gradient_kernels.h"

namespace pomona {
namespace {

using Maps = std::span<const FeatureMap>;

struct Range {
  int first;
  int end;
};

Range PartOf(int count, int part, int parts) {
  return {static_cast<int>(int64_t{count} * part / parts),
          static_cast<int>(int64_t{count} * (part + 1) / parts)};
}

float* Zeroed(AlignedFloats& memory, size_t count) {
  float* const data = memory.AtLeast(count);
  std::fill_n(data, count, 0.F);
  return data;
}

// One line of outputs at a time. In a padded copy of an input line, a row of the kernel reads one
// run of floats.
void SumDirectly(Maps inputs, Maps gradients, ConvGeometry conv, int part, int parts, float* sums) {
  thread_local AlignedFloats memory;
  const Shape in = inputs[0];
  const Shape out = gradients[0];
  const int run = conv.kernel * in.channels;
  const Rows padded{Zeroed(memory, static_cast<size_t>(in.width + 2 * conv.padding) * in.channels),
                    in.channels};
  const auto [first, end] = PartOf(static_cast<int>(inputs.size()) * out.height, part, parts);
  for (int line = first; line < end; ++line) {
    const FeatureMap& input = inputs[line / out.height];
    const FeatureMap& gradient = gradients[line / out.height];
    for (int tap = 0; tap < conv.kernel; ++tap) {
      const int y = line % out.height * conv.stride - conv.padding + tap;
      if (y < 0 || y >= in.height) continue;
      if (input.pixels.pitch == in.channels) {
        std::copy_n(input.At(y, 0), in.width * in.channels, padded[conv.padding]);
      } else {
        for (int x = 0; x < in.width; ++x)
          std::copy_n(input.At(y, x), in.channels, padded[conv.padding + x]);
      }
      AddOuterProducts({padded.data, ptrdiff_t{conv.stride} * in.channels},
                       gradient.pixels.From(ptrdiff_t{line % out.height} * out.width), out.width,
                       run, out.channels, Rows{sums, out.channels}.From(ptrdiff_t{tap} * run));
    }
  }
}

constexpr int kSide = WinogradIn(1);
constexpr int kPlanes = kSide * kSide;

// The pixels of a square, with `zeros` for those beyond the map.
template <int kLength>
auto Square(const FeatureMap& map, int top, int left, const float* zeros) {
  std::array<const float*, size_t{kLength} * kLength> pixels{};
  for (int index = 0; index < kLength * kLength; ++index) {
    const int y = top + index / kLength;
    const int x = left + index % kLength;
    pixels[index] = map.Contains(y, x) ? map.At(y, x) : zeros;
  }
  return pixels;
}

// Gᵀ m G, from the gradient of the 36 transformed weights to that of the 9.
void GatherPlanes(Rows planes, Rows taps) {
  constexpr std::array<std::array<float, 3>, kSide> kG{{{1.F / 4, 0, 0},
                                                        {-1.F / 6, -1.F / 6, -1.F / 6},
                                                        {-1.F / 6, 1.F / 6, -1.F / 6},
                                                        {1.F / 24, 1.F / 12, 1.F / 6},
                                                        {1.F / 24, -1.F / 12, 1.F / 6},
                                                        {0, 0, 1}}};
  std::array<float, size_t{kPlanes} * 9> shares{};
  for (int index = 0; index < kPlanes * 9; ++index)
    shares[index] = kG[index / 9 / kSide][index % 9 / 3] * kG[index / 9 % kSide][index % 3];
  AddOuterProducts({shares.data(), 9}, planes, kPlanes, 9, static_cast<int>(taps.pitch), taps);
}

// Winograd's method, differentiated: a quarter of the multiplications.
void SumByWinograd(Maps inputs, Maps gradients, int part, int parts, const Kernels& kernels,
                   float* sums) {
  constexpr int kTilesAtOnce = 40;
  constexpr int kSkew = 16;  // keeps the planes of a tile from sharing one set of the cache
  thread_local std::array<AlignedFloats, 4> memory;
  const int ins = inputs[0].channels;
  const int outs = gradients[0].channels;
  const auto planes_in = [&](int slot, ptrdiff_t length) -> Rows {
    return {memory[slot].AtLeast(kPlanes * (length + kSkew)), length + kSkew};
  };
  const Rows left = planes_in(0, ptrdiff_t{kTilesAtOnce} * ins);
  const Rows right = planes_in(1, ptrdiff_t{kTilesAtOnce} * outs);
  const Rows products = planes_in(2, ptrdiff_t{ins} * outs);
  std::fill_n(products.data, kPlanes * products.pitch, 0.F);
  const float* zeros = Zeroed(memory[3], std::max(ins, outs));

  const int across = DivideUp(inputs[0].width, kWinogradOut);
  const int in_picture = across * DivideUp(inputs[0].height, kWinogradOut);
  const auto [first, end] = PartOf(static_cast<int>(inputs.size()) * in_picture, part, parts);
  for (int start = first; start < end; start += kTilesAtOnce) {
    const int count = std::min(kTilesAtOnce, end - start);
    for (int slot = 0; slot < count; ++slot) {
      const int picture = (start + slot) / in_picture;
      const int y = (start + slot) % in_picture / across * kWinogradOut;
      const int x = (start + slot) % across * kWinogradOut;
      kernels.winograd_input(1, Square<kSide>(inputs[picture], y - 1, x - 1, zeros).data(), ins,
                             left.From(0, ptrdiff_t{slot} * ins));
      SpreadTile(Square<kWinogradOut>(gradients[picture], y, x, zeros).data(), outs,
                 right.From(0, ptrdiff_t{slot} * outs));
    }
    for (int plane = 0; plane < kPlanes; ++plane) {
      AddOuterProducts({left[plane], ins}, {right[plane], outs}, count, ins, outs,
                       {products[plane], outs});
    }
  }
  GatherPlanes(products, {sums, ptrdiff_t{ins} * outs});
}

}  // namespace

void SumWeightGradient(Maps inputs, Maps gradients, ConvGeometry conv, int part, int parts,
                       const Kernels& kernels, float* sums) {
  const int ins = inputs[0].channels;
  std::fill_n(sums, conv.kernel * conv.kernel * ins * gradients[0].channels, 0.F);
  if (conv.kernel == 3 && conv.stride == 1 && conv.padding == 1 && ins % kernels.lanes == 0) {
    SumByWinograd(inputs, gradients, part, parts, kernels, sums);
  } else {
    SumDirectly(inputs, gradients, conv, part, parts, sums);
  }
}

}  // namespace pomona
