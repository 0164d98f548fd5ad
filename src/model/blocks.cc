#include "model/blocks.h"

#include <cmath>
#include <functional>

namespace pomona {
namespace {

Value NormAndSilu(GraphBuilder& net, const std::string& name, Value x) {
  return net.Apply(Op::kSilu, {net.BatchNorm(name + ".bn", x)});
}

Value ConvNorm(GraphBuilder& net, const std::string& name, Value x, int channels,
               ConvOptions options = {}) {
  return net.BatchNorm(name + ".bn", net.Conv(name + ".conv", x, channels, options));
}

Value Relu(GraphBuilder& net, Value x) { return net.Apply(Op::kRelu, {x}); }

Value Gate(GraphBuilder& net, Value x, Value logits) {
  return net.Apply(Op::kMultiply, {x, net.Apply(Op::kSigmoid, {logits})});
}

// Cross-stage partial: half of the channels pass through the inner blocks, and half go around.
Value Csp(GraphBuilder& net, const std::string& name, Value x, int channels, int repeats,
          const std::function<Value(const std::string& repeat, Value)>& inner_block) {
  Value inner = ConvBlock(net, name + ".cv1", x, channels / 2);
  const Value around = ConvBlock(net, name + ".cv2", x, channels / 2);
  for (int repeat = 0; repeat < repeats; ++repeat)
    inner = inner_block(std::to_string(repeat), inner);
  return ConvBlock(net, name + ".cv3", net.Apply(Op::kConcat, {inner, around}), channels);
}

// q·(k + R_h + R_w) is YOLO-CFruit's Eq. 2, so its position terms are simply added to the keys.
Value SelfAttention(GraphBuilder& net, const std::string& name, Value x) {
  constexpr int kHeads = 4;
  constexpr int kTableLength = 20;  // the map's side at 640 pixels
  const int channels = net.Channels(x);
  const Value query = net.Conv(name + ".query", x, channels);
  const Value key = net.Append({.op = Op::kAddPositions,
                                .inputs = {net.Conv(name + ".key", x, channels)},
                                .name = name + ".positions",
                                .table_length = kTableLength});
  const Value value = net.Conv(name + ".value", x, channels);
  const float deviation = std::sqrt(kHeads / static_cast<float>(channels));
  net.FillNormal(name + ".positions.rows", deviation);
  net.FillNormal(name + ".positions.columns", deviation);
  return net.Append({.op = Op::kAttention, .inputs = {query, key, value}, .heads = kHeads});
}

Value GroupNorm(GraphBuilder& net, const std::string& name, Value x) {
  return net.Scale(name, net.Append({.op = Op::kNormalize, .inputs = {x}, .epsilon = 1e-5F}),
                   /*bias=*/true);
}

// x + λ·branch, where a tiny λ lets the block start as the identity.
Value AddScaled(GraphBuilder& net, const std::string& name, Value x, Value branch) {
  const Value scaled = net.Scale(name, branch);
  net.Fill(name + ".weight", 1e-5F);
  return net.Apply(Op::kAdd, {x, scaled});
}

Value MlpLayer(GraphBuilder& net, const std::string& name, Value x, int channels) {
  const Value y = net.Conv(name, x, channels, {.bias = true});
  net.FillNormal(name + ".weight", 0.02F);
  net.Fill(name + ".bias", 0);
  return y;
}

Value LightweightMlp(GraphBuilder& net, const std::string& name, Value x) {
  const int channels = net.Channels(x);
  // A depthwise 1x1 convolution is one factor for each channel.
  Value y = net.Scale(name + ".depthwise.conv", GroupNorm(net, name + ".norm1", x));
  net.FillUniform(name + ".depthwise.conv.weight", -1, 1);
  y = ConvBlock(net, name + ".pointwise", NormAndSilu(net, name + ".depthwise", y), channels);
  x = AddScaled(net, name + ".scale1", x, y);

  y = MlpLayer(net, name + ".fc1", GroupNorm(net, name + ".norm2", x), 4 * channels);
  y = MlpLayer(net, name + ".fc2", net.Apply(Op::kGelu, {y}), channels);
  return AddScaled(net, name + ".scale2", x, y);
}

Value LearnableVisualCentre(GraphBuilder& net, const std::string& name, Value x) {
  constexpr int kCodewords = 64;
  const int channels = net.Channels(x);
  const Value shortcut = ConvNorm(net, name + ".shortcut", x, channels);
  Value y = Relu(net, ConvNorm(net, name + ".cv1", x, channels / 4));
  y = Relu(net, ConvNorm(net, name + ".cv2", y, channels / 4, {.kernel = 3}));
  y = Relu(net, net.Apply(Op::kAdd, {shortcut, ConvNorm(net, name + ".cv3", y, channels)}));

  const std::string codebook = name + ".codebook";
  Value code = Relu(net, ConvNorm(net, name + ".embed", y, channels));
  code =
      net.Append({.op = Op::kEncode, .inputs = {code}, .channels = kCodewords, .name = codebook});
  const float bound = 1 / std::sqrt(static_cast<float>(kCodewords * channels));
  net.FillUniform(codebook + ".codewords", -bound, bound);
  net.FillUniform(codebook + ".smoothing", -1, 0);
  code = Relu(net, net.BatchNorm(codebook + ".bn", code, /*epsilon=*/1e-5F, /*momentum=*/0.1F));
  code = net.Append({.op = Op::kTranspose,
                     .inputs = {net.Apply(Op::kMeanOverChannels, {code})},
                     .channels = channels});

  const Value logits = net.Conv(name + ".fc", code, channels, {.bias = true});
  return Relu(net, net.Apply(Op::kAdd, {y, Gate(net, y, logits)}));
}

}  // namespace

Value ConvBlock(GraphBuilder& net, const std::string& name, Value x, int channels,
                ConvOptions options) {
  return NormAndSilu(net, name, net.Conv(name + ".conv", x, channels, options));
}

Value Focus(GraphBuilder& net, const std::string& name, Value x, int channels) {
  return NormAndSilu(net, name,
                     net.Append({.op = Op::kFocusConv,
                                 .inputs = {x},
                                 .channels = channels,
                                 .name = name + ".conv",
                                 .kernel = 3,
                                 .stride = 1,
                                 .padding = 1}));
}

Value C3(GraphBuilder& net, const std::string& name, Value x, int channels, int repeats,
         bool shortcut) {
  return Csp(net, name, x, channels, repeats, [&](const std::string& repeat, Value in) {
    const std::string bottleneck = name + ".m." + repeat;
    Value y = ConvBlock(net, bottleneck + ".cv1", in, channels / 2);
    y = ConvBlock(net, bottleneck + ".cv2", y, channels / 2, {.kernel = 3});
    return shortcut ? net.Apply(Op::kAdd, {in, y}) : y;
  });
}

Value Spp(GraphBuilder& net, const std::string& name, Value x) {
  const Value y = ConvBlock(net, name + ".cv1", x, net.Channels(x) / 2);
  const Value pyramid =
      net.Apply(Op::kConcat, {y, net.MaxPool(y, 5), net.MaxPool(y, 9), net.MaxPool(y, 13)});
  return ConvBlock(net, name + ".cv2", pyramid, net.Channels(x));
}

Value Sppf(GraphBuilder& net, const std::string& name, Value x) {
  std::vector<Value> pyramid{ConvBlock(net, name + ".cv1", x, net.Channels(x) / 2)};
  while (pyramid.size() < 4) pyramid.push_back(net.MaxPool(pyramid.back(), 5));
  return ConvBlock(net, name + ".cv2", net.Apply(Op::kConcat, pyramid), net.Channels(x));
}

std::string HeadName(int stride) { return "head.stride" + std::to_string(stride); }

void AnchorHead(GraphBuilder& net, Value x, int stride, const std::vector<Anchor>& anchors,
                int class_count) {
  const int fields = kFieldClasses + class_count;
  const int channels = static_cast<int>(anchors.size()) * fields;
  net.AddHeadLevel({net.Conv(HeadName(stride), x, channels, {.bias = true}), stride, anchors});

  // Start by expecting about 8 objects in a 640-pixel picture. A lone class starts near 1.
  const double objectness_prior = std::log(8 / std::pow(640.0 / stride, 2));
  const double class_prior = std::log(0.6 / (class_count - 0.999999));
  std::vector<float>& bias = net.Values(HeadName(stride) + ".bias");
  for (int channel = 0; channel < channels; ++channel) {
    const int field = channel % fields;
    if (field == kFieldObjectness) bias[channel] += static_cast<float>(objectness_prior);
    if (field >= kFieldClasses) bias[channel] += static_cast<float>(class_prior);
  }
}

Value Cbam(GraphBuilder& net, const std::string& name, Value x) {
  const int channels = net.Channels(x);
  const auto shared_mlp = [&](Op pooling) {
    const Value hidden = Relu(net, net.Conv(name + ".fc1", net.Apply(pooling, {x}), channels / 16));
    return net.Conv(name + ".fc2", hidden, channels);
  };
  x = Gate(net, x,
           net.Apply(Op::kAdd, {shared_mlp(Op::kMeanOverSpace), shared_mlp(Op::kMaxOverSpace)}));

  const Value pooled = net.Apply(
      Op::kConcat, {net.Apply(Op::kMeanOverChannels, {x}), net.Apply(Op::kMaxOverChannels, {x})});
  return Gate(net, x, net.Conv(name + ".spatial", pooled, 1, {.kernel = 7}));
}

Value Cbt(GraphBuilder& net, const std::string& name, Value x, int channels, int repeats) {
  return Csp(net, name, x, channels, repeats, [&](const std::string& repeat, Value in) {
    const std::string bottleneck = name + ".transformer." + repeat;
    Value y = ConvBlock(net, bottleneck + ".cv1", in, channels / 4);
    y = SelfAttention(net, bottleneck + ".attention", y);
    return net.Apply(Op::kAdd, {in, ConvBlock(net, bottleneck + ".cv2", y, channels / 2)});
  });
}

Value Evc(GraphBuilder& net, const std::string& name, Value x) {
  const int channels = net.Channels(x);
  x = net.MaxPool(Relu(net, ConvNorm(net, name + ".stem", x, channels, {.kernel = 7})), 3);
  const Value both = net.Apply(Op::kConcat, {LearnableVisualCentre(net, name + ".centre", x),
                                             LightweightMlp(net, name + ".mlp", x)});
  return net.Conv(name + ".out", both, channels, {.bias = true});
}

}  // namespace pomona
