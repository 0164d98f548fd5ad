#include "engine/pointwise.h"

#include <cmath>
#include <utility>

namespace pomona {
namespace {

using Inputs = std::span<const FeatureMap>;

Operator MakeAffine(std::vector<float> factor, std::vector<float> shift, Activation activation) {
  return [factor = std::move(factor), shift = std::move(shift), activation](
             Inputs in, const FeatureMap& out, Workspace& work) {
    work.ForBlocks(out.Pixels(), LightBlock(out), [&](int first, int count, int /*thread*/) {
      work.kernels.affine(in[0].pixels.From(first), out.pixels.From(first), count, out.channels,
                          factor.empty() ? nullptr : factor.data(), shift.data(), activation);
    });
  };
}

// From [channels, entries] to `length` rows of `pitch`, interpolated between entries' centres.
std::vector<float> ResampleTable(const Tensor& table, int length, int pitch) {
  const int64_t entries = table.shape[1];
  std::vector<float> rows(static_cast<size_t>(length) * pitch);
  for (int64_t row = 0; row < length; ++row) {
    const double centre = (static_cast<double>(row) + 0.5) * static_cast<double>(entries) / length;
    const double position = std::max(0.0, centre - 0.5);
    const auto below = static_cast<int64_t>(position);
    const int64_t above = std::min(below + 1, entries - 1);
    const auto share = static_cast<float>(position - std::floor(position));
    for (int64_t channel = 0; channel < table.shape[0]; ++channel) {
      const float* line = &table.values[channel * entries];
      rows[row * pitch + channel] = std::lerp(line[below], line[above], share);
    }
  }
  return rows;
}

}  // namespace

Operator MakeActivation(Activation activation) { return MakeAffine({}, {}, activation); }

Operator MakeScale(const Tensor& factor, const Tensor& shift, Activation activation,
                   const Kernels& kernels) {
  return MakeAffine(Padded(factor.values, kernels), Padded(shift.values, kernels), activation);
}

Operator MakeRecoding(const ByteRange& range, bool to_bytes) {
  return [table = to_bytes ? CodingTable::ToBytes(range) : CodingTable::FromBytes(range)](
             Inputs in, const FeatureMap& out, Workspace& work) {
    const auto recode = out.bytes ? work.kernels.quantize : work.kernels.dequantize;
    work.ForBlocks(out.Pixels(), LightBlock(out), [&](int first, int count, int /*thread*/) {
      recode(in[0].pixels.From(first), out.pixels.From(first), count, out.channels, table.At(0));
    });
  };
}

Operator MakeCombine(Combine how) {
  return [how](Inputs in, const FeatureMap& out, Workspace& work) {
    const Rows other = in[1].Pixels() == 1 ? Rows{in[1].pixels.data, 0} : in[1].pixels;
    const Combine actual = in[1].channels < out.channels ? Combine::kMultiplyByFirst : how;
    work.ForBlocks(out.Pixels(), LightBlock(out), [&](int first, int count, int /*thread*/) {
      work.kernels.combine(actual, in[0].pixels.From(first), other.From(first),
                           out.pixels.From(first), count, out.channels);
    });
  };
}

Operator MakeChannelReduction(bool maximum) {
  return [maximum](Inputs in, const FeatureMap& out, Workspace& work) {
    work.ForBlocks(out.Pixels(), LightBlock(in[0]), [&](int first, int count, int /*thread*/) {
      work.kernels.reduce_channels(maximum, in[0].pixels.From(first), out.pixels.From(first), count,
                                   in[0].channels);
    });
  };
}

Operator MakeUpsample() {
  return [](Inputs in, const FeatureMap& out, Workspace& work) {
    work.pool.ParallelFor(out.height, [&](int y, int /*thread*/) {
      for (int x = 0; x < out.width; ++x) {
        std::copy_n(in[0].At(y / 2, x / 2), out.Words(), out.At(y, x));
      }
    });
  };
}

Operator MakeConcat() {
  return [](Inputs in, const FeatureMap& out, Workspace& work) {
    int offset = 0;
    for (const FeatureMap& part : in) {
      const Rows slice = out.From(0, std::exchange(offset, offset + part.channels));
      if (part.pixels.data == slice.data) continue;  // the memory plan had it computed in place
      work.ForBlocks(out.Pixels(), LightBlock(part), [&](int first, int count, int /*thread*/) {
        for (int pixel = first; pixel < first + count; ++pixel) {
          std::copy_n(part.pixels[pixel], part.Words(), slice[pixel]);
        }
      });
    }
  };
}

Operator MakeTranspose() {
  return [](Inputs in, const FeatureMap& out, Workspace& /*work*/) {
    for (int y = 0; y < out.height; ++y) {
      for (int x = 0; x < out.width; ++x) {
        for (int channel = 0; channel < out.channels; ++channel) {
          out.At(y, x)[channel] = in[0].At(channel, x)[y];
        }
      }
    }
  };
}

Operator MakeAddPositions(const Tensor& rows, const Tensor& columns) {
  return [rows, columns](Inputs in, const FeatureMap& out, Workspace& work) {
    const int pitch = RoundUp(out.channels, work.kernels.lanes);
    std::vector<float> by_row = ResampleTable(rows, out.height, pitch);
    std::vector<float> by_column = ResampleTable(columns, out.width, pitch);
    for (int y = 0; y < out.height; ++y) {
      const Rows line{out.At(y, 0), out.pixels.pitch};
      work.kernels.combine(Combine::kAdd, {in[0].At(y, 0), in[0].pixels.pitch},
                           {Rows{by_row.data(), pitch}[y], 0}, line, out.width, out.channels);
      work.kernels.combine(Combine::kAdd, line, {by_column.data(), pitch}, line, out.width,
                           out.channels);
    }
  };
}

}  // namespace pomona
