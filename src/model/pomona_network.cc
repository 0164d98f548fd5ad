#include "model/pomona_network.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "core/arithmetic.h"
#include "model/blocks.h"

namespace pomona {
namespace {

struct Stage {
  int stride;
  int channels;  // in size n
  int repeats;
};

// Every width is a multiple of 32 and nearly every layer a 3x3 convolution, which the engine runs
// by Winograd's method, in floats and in bytes.
constexpr auto kStages = std::to_array<Stage>({{4, 32, 0}, {8, 64, 1}, {16, 64, 2}, {32, 96, 2}});

Value Residual(GraphBuilder& net, const std::string& name, Value x, int widening) {
  const int channels = net.Channels(x);
  const Value y =
      ConvBlock(net, name + ".squeeze", x, RoundUp(channels / 2, 32 * widening), {.kernel = 3});
  return net.Apply(Op::kAdd, {x, ConvBlock(net, name + ".expand", y, channels, {.kernel = 3})});
}

Value Residuals(GraphBuilder& net, const std::string& stage, Value x, int repeats, int widening) {
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const std::string name = fmt::format("{}.block{}", stage, repeat);
    x = net.EndLayer(name, "Residual", Residual(net, name, x, widening));
  }
  return x;
}

Value ConvLayer(GraphBuilder& net, const std::string& name, Value x, int channels,
                ConvOptions options = {}) {
  return net.EndLayer(name, "Conv", ConvBlock(net, name, x, channels, options));
}

void AnchorFreeHead(GraphBuilder& net, Value x, int stride, int class_count) {
  const std::string name = HeadName(stride);
  const auto unit = static_cast<float>(4 * stride);
  net.AddHeadLevel({net.Conv(name, x, kFieldClasses + class_count, {.bias = true}),
                    stride,
                    {{unit, unit}},
                    /*anchor_free=*/true});
  net.FillUniform(name + ".weight", -0.01F, 0.01F);
  net.Fill(name + ".bias", 0);
  std::vector<float>& bias = net.Values(name + ".bias");
  bias[kFieldObjectness] = -5;
  // A lone class is never trained, and must leave the score as it is.
  if (class_count == 1) bias[kFieldClasses] = 14;
}

}  // namespace

void BuildPomonaNetwork(GraphBuilder& net, char size, int class_count) {
  const int widening = size == 's' ? 2 : 1;
  std::map<int, Value> maps;  // by stride
  Value x = ConvLayer(net, "backbone.stem", GraphBuilder::kImage, 16 * widening,
                      {.kernel = 4, .stride = 2});
  for (const auto& [stride, channels, repeats] : kStages) {
    const std::string name = fmt::format("backbone.stride{}", stride);
    x = ConvLayer(net, name + ".down", x, channels * widening, {.kernel = 3, .stride = 2});
    maps[stride] = x = Residuals(net, name, x, repeats, widening);
  }
  for (const int stride : {16, 8}) {
    const std::string name = fmt::format("fpn.stride{}", stride);
    x = net.Apply(Op::kConcat, {net.Apply(Op::kUpsample, {x}), maps[stride]});
    x = ConvLayer(net, name + ".merge", x, net.Channels(maps[stride]));
    maps[stride] = x = Residuals(net, name, x, 1, widening);
  }
  for (const int stride : {8, 16, 32}) AnchorFreeHead(net, maps[stride], stride, class_count);
}

}  // namespace pomona
