#include "model/shapes.h"

#include <algorithm>
#include <limits>
#include <span>

#include "core/error.h"

namespace pomona {
namespace {

constexpr int kMaxChannels = 1 << 16;
constexpr int kMaxKernel = 31;
constexpr int kMaxByteConvDepth = std::numeric_limits<int32_t>::max() / (255 * kMaxWholeWeight);

void Require(bool holds, std::string_view what) {
  if (!holds) throw Error("{}", what);
}

size_t InputCount(const Node& node) {
  switch (node.op) {
    case Op::kInput:
      return 0;
    case Op::kAdd:
    case Op::kMultiply:
      return 2;
    case Op::kAttention:
      return 3;
    case Op::kConcat:
      return std::clamp<size_t>(node.inputs.size(), 1, 64);
    default:
      return 1;
  }
}

Shape ConvShape(const Node& node, const Shape& in) {
  Require(node.kernel >= 1 && node.kernel <= kMaxKernel && node.stride >= 1 && node.padding >= 0 &&
              node.padding < node.kernel &&
              std::min(in.height, in.width) + 2 * node.padding >= node.kernel,
          "bad kernel, stride or padding");
  const auto side = [&](int size) {
    return (size + 2 * node.padding - node.kernel) / node.stride + 1;
  };
  return {node.channels, side(in.height), side(in.width)};
}

Shape OutputShape(const Node& node, std::span<const Shape> inputs) {
  const Shape& in = inputs[0];
  switch (node.op) {
    case Op::kConv:
      return ConvShape(node, in);
    case Op::kByteConv:
      Require(int64_t{in.channels} * node.kernel * node.kernel <= kMaxByteConvDepth,
              "its sums could overflow");
      return ConvShape(node, in);
    case Op::kPixelBlocks:
      Require(node.inputs[0] == 0 && in.height % 2 == 0 && in.width % 2 == 0, "odd size or input");
      return {4 * in.channels, in.height / 2, in.width / 2};
    case Op::kQuantize:
    case Op::kDequantize:
      Require(in.channels % kByteChannelMultiple == 0, "wrong number of channels");
      return in;
    case Op::kFocusConv:
      Require(node.stride == 1 && in.height % 2 == 0 && in.width % 2 == 0, "odd size or stride");
      return ConvShape(node, {4 * in.channels, in.height / 2, in.width / 2});
    case Op::kBatchNorm:
    case Op::kNormalize:
      Require(node.epsilon > 0, "epsilon is not positive");
      return in;
    case Op::kMaxPool:
      Require(node.kernel % 2 == 1 && node.kernel <= kMaxKernel, "bad kernel");
      return in;
    case Op::kUpsample:
      return {in.channels, 2 * in.height, 2 * in.width};
    case Op::kConcat: {
      Shape out{0, in.height, in.width};
      for (const Shape& part : inputs) {
        Require(part.height == in.height && part.width == in.width, "inputs differ in size");
        out.channels += part.channels;
      }
      return out;
    }
    case Op::kAdd:
      Require(inputs[1] == in, "inputs differ in shape");
      return in;
    case Op::kMultiply:
      Require(inputs[1] == in || inputs[1] == Shape{1, in.height, in.width} ||
                  inputs[1] == Shape{in.channels, 1, 1},
              "inputs do not broadcast");
      return in;
    case Op::kMeanOverSpace:
    case Op::kMaxOverSpace:
      return {in.channels, 1, 1};
    case Op::kMeanOverChannels:
    case Op::kMaxOverChannels:
      return {1, in.height, in.width};
    case Op::kTranspose:
      return {in.height, in.channels, in.width};
    case Op::kAddPositions:
      Require(node.table_length >= 1 && node.table_length <= kMaxInputSide, "bad table length");
      return in;
    case Op::kAttention:
      Require(
          inputs[1] == in && inputs[2] == in && node.heads >= 1 && in.channels % node.heads == 0,
          "inputs or heads do not match");
      return in;
    case Op::kEncode:
      return {node.channels, in.channels, 1};
    default:
      return in;
  }
}

void CheckTypes(const Node& node, const Graph& graph) {
  const bool passes_bytes = MovesBytes(node.op) && node.bytes;
  const bool reads_bytes = passes_bytes || node.op == Op::kByteConv || node.op == Op::kDequantize;
  for (const int input : node.inputs)
    Require(graph.nodes[input].bytes == reads_bytes, "an input has the wrong type");
  Require(passes_bytes || node.op == Op::kPixelBlocks || node.bytes == (node.op == Op::kQuantize),
          "its output has the wrong type");
}

Shape CheckedShape(const Node& node, const std::vector<Shape>& earlier, const Shape& image) {
  Require((node.op == Op::kInput) == earlier.empty(), "only the first node is the input");
  Require(node.inputs.size() == InputCount(node), "wrong number of inputs");
  std::vector<Shape> inputs;
  for (const int input : node.inputs) {
    Require(input >= 0 && input < std::ssize(earlier), "reads a node that is not before it");
    inputs.push_back(earlier[input]);
  }
  const Shape shape = inputs.empty() ? image : OutputShape(node, inputs);
  Require(shape.channels == node.channels && shape.channels >= 1 && shape.channels <= kMaxChannels,
          "wrong number of channels");
  Require(std::max(shape.height, shape.width) <= kMaxInputSide, "its map is too large");
  return shape;
}

}  // namespace

std::vector<Shape> InferShapes(const Graph& graph, int height, int width) {
  for (const int side : {height, width}) {
    if (side < 1 || side > kMaxInputSide || side % graph.Stride() != 0) {
      throw UsageError("input side {} must be a multiple of {}, up to {}", side, graph.Stride(),
                       kMaxInputSide);
    }
  }
  std::vector<Shape> shapes;
  for (const Node& node : graph.nodes) {
    try {
      const Shape shape = CheckedShape(node, shapes, {3, height, width});
      CheckTypes(node, graph);
      shapes.push_back(shape);
    } catch (const Error& error) {
      throw Error("graph node {}: {}", shapes.size(), error.what());
    }
  }
  return shapes;
}

double CountGigaflops(const Graph& graph, const std::vector<Shape>& shapes, int index) {
  const Node& node = graph.nodes[index];
  const double pixels = shapes[index].Pixels();
  double multiply_adds = 0;
  if (node.op == Op::kConv || node.op == Op::kFocusConv || node.op == Op::kByteConv) {
    multiply_adds = pixels * static_cast<double>(ElementCount(ParametersOf(graph, node)[0].shape));
  } else if (node.op == Op::kAttention) {
    multiply_adds = 2 * pixels * pixels * node.channels;
  } else if (node.op == Op::kEncode) {
    const Shape& in = shapes[node.inputs[0]];
    multiply_adds = 2.0 * in.Pixels() * in.channels * node.channels;
  }
  return 2 * multiply_adds / 1e9;
}

double CountGigaflops(const Graph& graph, int height, int width) {
  const std::vector<Shape> shapes = InferShapes(graph, height, width);
  double total = 0;
  for (int index = 0; index < std::ssize(shapes); ++index)
    total += CountGigaflops(graph, shapes, index);
  return total;
}

}  // namespace pomona
