#include "quantize/quantizer.h"

#include "engine/conv.h"
#include "model/fold.h"
#include "model/rewrite.h"
#include "model/shapes.h"
#include "quantize/rounding.h"

namespace pomona {
namespace {

bool CanBeBytes(const Node& node) {
  return node.op == Op::kPixelBlocks || node.channels % kByteChannelMultiple == 0;
}

// Whether a node that is wanted as bytes gets them from its inputs, and not by a kQuantize.
bool PassesBytesOn(const Graph& graph, const Node& node) {
  const auto can = [&](int input) {
    return graph.nodes[input].channels % kByteChannelMultiple == 0;
  };
  return MovesBytes(node.op) && std::ranges::all_of(node.inputs, can);
}

std::vector<int> ChooseConvs(const Graph& graph) {
  const std::vector<Shape> shapes = InferShapes(graph, 2 * graph.Stride(), 2 * graph.Stride());
  std::vector<int> convs;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (node.op == Op::kConv && CanBeBytes(graph.nodes[node.inputs[0]]) &&
        shapes[index].Pixels() > 1)
      convs.push_back(index);
  }
  return convs;
}

std::vector<bool> ChooseByteMaps(const Graph& graph, const std::vector<int>& convs) {
  std::vector<bool> is_bytes(graph.nodes.size());
  for (const int conv : convs) is_bytes[graph.nodes[conv].inputs[0]] = true;
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    if (!is_bytes[index] || !PassesBytesOn(graph, graph.nodes[index])) continue;
    for (const int input : graph.nodes[index].inputs) is_bytes[input] = true;
  }
  return is_bytes;
}

ByteRange RangeOf(const Graph& graph, int index, const Calibration& calibration) {
  const Node& node = graph.nodes[index];
  if (node.op == Op::kPixelBlocks)
    return {std::vector(node.channels, 1.F / 255), std::vector(node.channels, 0.F)};
  if (!PassesBytesOn(graph, node)) return calibration.ranges.at(index);
  ByteRange joined;
  for (const int input : node.inputs) {
    const ByteRange part = RangeOf(graph, input, calibration);
    std::ranges::copy(part.step, std::back_inserter(joined.step));
    std::ranges::copy(part.zero, std::back_inserter(joined.zero));
  }
  return joined;
}

int AddRecoding(Op op, int input, const ByteRange& range, Rewriter& rewriter) {
  const auto channels = static_cast<int>(range.step.size());
  return rewriter.Add({.op = op,
                       .inputs = {input},
                       .channels = channels,
                       .name = "range",
                       .bytes = op == Op::kQuantize},
                      {{".step", {{channels}, range.step}}, {".zero", {{channels}, range.zero}}});
}

}  // namespace

Quantizer::Quantizer(const Model& model, std::span<const Image> pictures, int threads)
    : threads_(threads) {
  RequireFloats(model, "quantise");
  folded_ = FoldForEngine(model);
  const Graph& graph = folded_.graph;
  convs_ = ChooseConvs(graph);
  is_bytes_ = ChooseByteMaps(graph, convs_);
  std::vector<int> measured;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (is_bytes_[index] && node.op != Op::kPixelBlocks && !PassesBytesOn(graph, node))
      measured.push_back(index);
  }
  calibration_ =
      std::make_unique<const Calibration>(Calibrate(folded_, pictures, measured, convs_, threads));
}

Quantizer::~Quantizer() = default;

Model Quantizer::Quantize(float max_noise) const {
  const Graph& graph = folded_.graph;
  const std::vector<int> heads = graph.HeadOutputs();
  std::vector<Weights> rounded(graph.nodes.size());
  ThreadPool(threads_).ParallelFor(static_cast<int>(convs_.size()), [&](int conv, int /*thread*/) {
    const int index = convs_[conv];
    const Node& node = graph.nodes[index];
    const ConvParameters parameters{folded_.weights.at(node.name + ".weight"),
                                    folded_.weights.at(node.name + ".bias"),
                                    node.stride,
                                    node.padding,
                                    Activation::kNone,
                                    ByteParameters{}};
    // Winograd's method has no chains to pay for, and a head's errors go straight into the boxes.
    const float share =
        SuitsWinograd(parameters) ? 0 : (std::ranges::contains(heads, index) ? 0.1F : 1);
    rounded[index] =
        RoundConv(parameters.weight, parameters.bias, RangeOf(graph, node.inputs[0], *calibration_),
                  calibration_->moments.at(index), share * max_noise);
  });

  // Each map of bytes also gets a version in floats. The engine leaves out those that nothing
  // reads.
  Rewriter rewriter(folded_);
  std::vector<int> as_bytes(graph.nodes.size());
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    Node node = graph.nodes[index];
    const bool is_byte_conv = !rounded[index].empty();
    node.bytes = is_bytes_[index] && (node.op == Op::kPixelBlocks || PassesBytesOn(graph, node));
    const bool reads_bytes = is_byte_conv || (node.bytes && MovesBytes(node.op));
    std::vector<int> inputs = node.inputs;
    for (int& input : inputs) input = reads_bytes ? as_bytes[input] : rewriter.NewIndex(input);
    int made = 0;
    if (is_byte_conv) {
      node.op = Op::kByteConv;
      node.inputs = inputs;
      made = rewriter.Add(node, std::move(rounded[index]));
    } else {
      made = rewriter.Copy(node, inputs);
    }
    if (is_bytes_[index] && node.op == Op::kPixelBlocks) {
      as_bytes[index] = made;
    } else if (is_bytes_[index]) {
      const ByteRange range = RangeOf(graph, index, *calibration_);
      as_bytes[index] = node.bytes ? made : AddRecoding(Op::kQuantize, made, range, rewriter);
      made = AddRecoding(Op::kDequantize, as_bytes[index], range, rewriter);
    }
    rewriter.Settle(made);
  }
  return rewriter.Finish();
}

}  // namespace pomona
