#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/tensor.h"

namespace pomona {

// Every operation maps feature maps [channels, height, width] to one such map.
enum class Op : uint8_t {
  kInput,      // RGB from 0 to 1; always node 0
  kConv,       // square kernel, zero padding
  kFocusConv,  // the four 2x2 phases stacked as channels, then a stride-1 convolution
  kBatchNorm,
  kNormalize,  // zero mean and unit variance over each whole map, with no parameters
  kScale,      // a factor, and optionally a bias, for each channel
  kSilu,
  kRelu,
  kSigmoid,
  kGelu,
  kMaxPool,   // stride 1; keeps the size
  kUpsample,  // nearest neighbour, by 2
  kConcat,    // along channels
  kAdd,
  kMultiply,  // the second input may have one channel, or one pixel
  kMeanOverSpace,
  kMaxOverSpace,
  kMeanOverChannels,
  kMaxOverChannels,
  kTranspose,     // swaps channels and height
  kAddPositions,  // adds a learned vector for the row and one for the column, at any map size
  kAttention,     // (query, key, value): softmax(q·k / √d)·v over pixels, for each head
  kEncode,        // residuals to learned codewords, softly assigned and summed over pixels;
                  // gives [codewords, input channels, 1]
  kPixelBlocks,   // of the input only: each 2x2 block as 12 channels, in the order y, x, colour
  kQuantize,      // to bytes: round(value / step + zero), with a step and a zero for each channel
  kDequantize,    // from bytes: (byte - zero) * step
  kByteConv,      // from bytes: scale * (the exact sum of bytes times whole weights) + bias
};

// The largest weight of a kByteConv. Two such products with bytes fit in 16 bits.
inline constexpr int kMaxWholeWeight = 64;
inline constexpr float kMinStep = 1e-12F;
// A kQuantize has a multiple of this many channels, so that kernels write whole vectors.
inline constexpr int kByteChannelMultiple = 16;

// Whether it only chooses among its inputs' values, and so works on bytes as well as on floats.
inline bool MovesBytes(Op op) {
  return op == Op::kConcat || op == Op::kMaxPool || op == Op::kUpsample;
}

struct Node {
  Op op = Op::kInput;
  std::vector<int> inputs;  // earlier nodes
  int channels = 0;         // of the output
  std::string name;         // prefix of its parameters; nodes with one name share them
  int kernel = 0;
  int stride = 0;
  int padding = 0;
  bool bias = false;
  int heads = 0;
  int table_length = 0;  // of kAddPositions
  float epsilon = 0;
  float momentum = 0;  // weight of the new batch in kBatchNorm's running statistics
  bool bytes = false;  // the output is bytes, not floats

  bool operator==(const Node&) const = default;
};

// A row of a paper's layer table. Its index in Graph::layers is the paper's layer number.
struct Layer {
  std::string name;
  std::string kind;
  int output = 0;

  bool operator==(const Layer&) const = default;
};

struct Anchor {
  float width = 0;  // in input pixels
  float height = 0;

  bool operator==(const Anchor&) const = default;
};

// Fields of one anchor in a head's output. Class logits follow.
enum HeadField : uint8_t {
  kFieldX,
  kFieldY,
  kFieldWidth,
  kFieldHeight,
  kFieldObjectness,
  kFieldClasses
};

// One output of a head. Channel a * (5 + classes) + j holds field j of anchor a. With s as twice a
// field's sigmoid, a box's centre lies (s - 1) * Reach() cells from its cell's, and its side is
// s ^ Power() times the anchor's.
struct HeadLevel {
  int output = 0;
  int stride = 0;
  std::vector<Anchor> anchors;
  // Cells are matched to fruit by place alone, and the one "anchor" is only the unit of size.
  bool anchor_free = false;

  float Reach() const { return anchor_free ? 3 : 1; }
  float Power() const { return anchor_free ? 4 : 2; }
  bool operator==(const HeadLevel&) const = default;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Layer> layers;
  std::vector<HeadLevel> head;  // finest first

  // Input sides must be multiples of this.
  int Stride() const { return head.back().stride; }
  std::vector<int> HeadOutputs() const;
  std::vector<int> LayerOutputs() const;
  std::vector<int> NamedOutputs() const;  // the layers', and then the heads'
  // How many nodes read each node. Each entry of `outputs` counts as one more reader.
  std::vector<int> ReaderCounts(std::span<const int> outputs) const;
  bool IsQuantized() const;
  bool IsAnchorFree() const { return head.back().anchor_free; }

  bool operator==(const Graph&) const = default;
};

enum class Role : uint8_t {
  kWeight,     // trained, with weight decay
  kNormScale,  // trained
  kBias,       // trained, with its own warm-up
  kStatistic,  // measured, not trained
  kWhole,      // whole numbers, up to kMaxWholeWeight either way
};

struct Parameter {
  std::string name;
  Dimensions shape;
  Role role = Role::kWeight;
};

std::vector<Parameter> ParametersOf(const Graph& graph, const Node& node);
// Each name once, in the order of the nodes.
std::vector<Parameter> ParametersOf(const Graph& graph);
// As papers count them: without batch norm's statistics.
int64_t CountParameters(const Graph& graph);

}  // namespace pomona
