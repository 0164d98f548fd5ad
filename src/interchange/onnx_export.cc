#include "interchange/onnx_export.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "interchange/onnx_equalize.h"
#include "model/fold.h"
#include "model/shapes.h"

namespace pomona {
namespace {

using Name = std::string;
using Extents = std::vector<OnnxBuilder::Extent>;

constexpr int kHeightAxis = 2;
constexpr int kWidthAxis = 3;
constexpr int kOnnxFloat = 1;  // TensorProto.FLOAT

// JSON's string syntax is Python's too, so any name comes back whole from ast.literal_eval.
// Plain names get the single quotes that consumers which parse this by hand expect.
std::string PythonNames(const std::vector<std::string>& names) {
  std::string literal;
  for (size_t id = 0; id < names.size(); ++id) {
    std::string quoted = nlohmann::json(names[id]).dump();
    if (quoted.find_first_of("'\\") == std::string::npos) quoted.front() = quoted.back() = '\'';
    literal += fmt::format("{}{}: {}", id == 0 ? "" : ", ", id, quoted);
  }
  return "{" + literal + "}";
}

class Exporter {
 public:
  Exporter(const Model& model, const OnnxOptions& options)
      : model_(FoldForInference(model)), options_(options), onnx_(kOnnxOpset) {
    shapes_ = IsFixed() ? InferShapes(model_.graph, options.height, options.width)
                        : InferShapes(model_.graph, kMaxInputSide, kMaxInputSide);
  }

  OnnxExport Run() {
    const Graph& graph = model_.graph;
    const int fields = kFieldClasses + model_.ClassCount();
    OnnxExport result{{}, {"batch", 3, "height", "width"}, {"batch", "rows", fields}};
    if (IsFixed()) {
      int rows = 0;
      for (const HeadLevel& level : graph.head) {
        rows += static_cast<int>(level.anchors.size()) * shapes_[level.output].Pixels();
      }
      result = {{}, {1, 3, options_.height, options_.width}, {1, rows, fields}};
    }
    const Name images = onnx_.Input("images", result.input_shape);
    values_.push_back(model_.equalize ? AddEqualization(onnx_, images) : images);
    for (size_t index = 1; index < graph.nodes.size(); ++index)
      values_.push_back(Emit(graph.nodes[index]));

    std::vector<Name> levels;
    levels.reserve(graph.head.size());
    for (const HeadLevel& level : graph.head) levels.push_back(DecodeLevel(level, fields));
    onnx_.Output(onnx_.Apply("Concat", levels, {{"axis", 1}}), "output0", result.output_shape);
    if (options_.keep_layers) {
      for (const Layer& layer : graph.layers) Expose(layer.output, layer.name);
      for (const HeadLevel& level : graph.head)
        Expose(level.output, fmt::format("head.{}", level.stride));
    }

    onnx_.Metadata("stride", std::to_string(graph.Stride()));
    onnx_.Metadata("names", PythonNames(model_.class_names));
    onnx_.Metadata("imgsz", fmt::format("[{}, {}]", IsFixed() ? options_.height : model_.input_size,
                                        IsFixed() ? options_.width : model_.input_size));
    onnx_.Metadata("confidence", fmt::format("{}", model_.confidence));
    onnx_.Metadata("nms_iou", fmt::format("{}", model_.nms_iou));
    if (model_.equalize) onnx_.Metadata("equalization", "in the graph");
    result.bytes = onnx_.Serialize();
    return result;
  }

 private:
  bool IsFixed() const { return options_.height > 0; }

  const Tensor& Weight(const Node& node, const char* suffix) const {
    return model_.weights.at(node.name + suffix);
  }

  void Expose(int node, const Name& name) {
    onnx_.Output(values_[node], name,
                 {"batch", model_.graph.nodes[node].channels, name + ".height", name + ".width"});
  }

  // 0, 1, 2 … for each row or column of a node's map, and their count, all as floats.
  std::pair<Name, Name> Indices(int node, int axis) {
    const int side = axis == kHeightAxis ? shapes_[node].height : shapes_[node].width;
    Tensor all = Tensor::Filled({side}, 0);
    std::iota(all.values.begin(), all.values.end(), 0.F);
    if (IsFixed()) return {onnx_.Floats(all), onnx_.Scalar(static_cast<float>(side))};
    const Name count = onnx_.Slice(onnx_.Apply("Shape", {values_[node]}), 0, axis, axis + 1);
    return {onnx_.Apply("Slice", {onnx_.Floats(all), onnx_.Integers({0}), count}),
            onnx_.Apply("Cast", {count}, {{"to", kOnnxFloat}})};
  }

  Name Emit(const Node& node) {
    std::vector<Name> in;
    in.reserve(node.inputs.size());
    for (const int input : node.inputs) in.push_back(values_[input]);
    const Name& x = in[0];
    const auto per_channel = [&](const char* suffix) {
      return onnx_.Floats({{1, node.channels, 1, 1}, Weight(node, suffix).values});
    };
    const Dimensions window(2, node.kernel);
    switch (node.op) {
      case Op::kConv:
        return onnx_.Apply(
            "Conv", {x, onnx_.Floats(Weight(node, ".weight")), onnx_.Floats(Weight(node, ".bias"))},
            {{"kernel_shape", window},
             {"strides", Dimensions(2, node.stride)},
             {"pads", Dimensions(4, node.padding)}});
      case Op::kScale:
        return onnx_.Apply("Add",
                           {onnx_.Apply("Mul", {x, per_channel(".weight")}), per_channel(".bias")});
      case Op::kNormalize:
        return Normalize(node, x);
      case Op::kSilu:
        return onnx_.Apply("Mul", {x, onnx_.Apply("Sigmoid", in)});
      case Op::kRelu:
        return onnx_.Apply("Relu", in);
      case Op::kSigmoid:
        return onnx_.Apply("Sigmoid", in);
      case Op::kGelu:
        return Gelu(x);
      case Op::kMaxPool:
        return onnx_.Apply("MaxPool", in,
                           {{"kernel_shape", window},
                            {"strides", Dimensions(2, 1)},
                            {"pads", Dimensions(4, node.kernel / 2)}});
      case Op::kUpsample:
        return onnx_.Apply("Resize", {x, "", onnx_.Floats({{4}, {1, 1, 2, 2}})},
                           {{"mode", "nearest"},
                            {"nearest_mode", "floor"},
                            {"coordinate_transformation_mode", "asymmetric"}});
      case Op::kConcat:
        return onnx_.Apply("Concat", in, {{"axis", 1}});
      case Op::kAdd:
        return onnx_.Apply("Add", in);
      case Op::kMultiply:
        return onnx_.Apply("Mul", in);
      case Op::kMeanOverSpace:
        return onnx_.Apply("GlobalAveragePool", in);
      case Op::kMaxOverSpace:
        return onnx_.Apply("GlobalMaxPool", in);
      case Op::kMeanOverChannels:
        return onnx_.Apply("ReduceMean", in, {{"axes", Dimensions{1}}});
      case Op::kMaxOverChannels:
        return onnx_.Apply("ReduceMax", in, {{"axes", Dimensions{1}}});
      case Op::kTranspose:
        return onnx_.Transpose(x, {0, 2, 1, 3});
      case Op::kAddPositions:
        return onnx_.Apply(
            "Add",
            {x, onnx_.Apply("Add", {Positions(node, kHeightAxis), Positions(node, kWidthAxis)})});
      case Op::kAttention:
        return Attention(node, in);
      case Op::kEncode:
        return Encode(node, x);
      case Op::kInput:
      case Op::kFocusConv:
      case Op::kBatchNorm:
      case Op::kPixelBlocks:
      case Op::kQuantize:
      case Op::kDequantize:
      case Op::kByteConv:
        break;
    }
    throw std::logic_error("folding left a node that is not exported");
  }

  // Gives `x` the shape of the node's first input again.
  Name ShapedLikeInput(const Node& node, const Name& x) {
    if (!IsFixed())
      return onnx_.Apply("Reshape", {x, onnx_.Apply("Shape", {values_[node.inputs[0]]})});
    const Shape& shape = shapes_[node.inputs[0]];
    return onnx_.Reshape(x, {1, shape.channels, shape.height, shape.width});
  }

  // This and Gelu are in the forms that runtimes recognise and fuse.
  Name Normalize(const Node& node, const Name& x) {
    return ShapedLikeInput(node, onnx_.Apply("InstanceNormalization",
                                             {onnx_.Reshape(x, {0, 1, -1}),
                                              onnx_.Floats({{1}, {1}}), onnx_.Floats({{1}, {0}})},
                                             {{"epsilon", node.epsilon}}));
  }

  Name Gelu(const Name& x) {
    const Name erf =
        onnx_.Apply("Erf", {onnx_.Apply("Div", {x, onnx_.Scalar(std::numbers::sqrt2_v<float>)})});
    const Name twice = onnx_.Apply("Mul", {x, onnx_.Apply("Add", {erf, onnx_.Scalar(1)})});
    return onnx_.Apply("Mul", {twice, onnx_.Scalar(0.5F)});
  }

  // Linear resampling as a product with tent weights. Resize would say it in one node, but ONNX
  // Runtime fails to infer its shape when the length is free.
  Name Positions(const Node& node, int axis) {
    const auto entries = static_cast<float>(node.table_length);
    const auto [indices, count] = Indices(node.inputs[0], axis);
    const Name centres = onnx_.Apply("Add", {indices, onnx_.Scalar(0.5F)});
    const Name places = onnx_.Apply(
        "Clip", {onnx_.Apply("Mul", {centres, onnx_.Apply("Div", {onnx_.Scalar(entries), count})}),
                 onnx_.Scalar(0.5F), onnx_.Scalar(entries - 0.5F)});
    Tensor entry_centres = Tensor::Filled({node.table_length, 1}, 0);
    std::iota(entry_centres.values.begin(), entry_centres.values.end(), 0.5F);
    const Name distances =
        onnx_.Apply("Abs", {onnx_.Apply("Sub", {places, onnx_.Floats(entry_centres)})});
    const Name tents = onnx_.Apply("Relu", {onnx_.Apply("Sub", {onnx_.Scalar(1), distances})});
    const Name table = onnx_.Floats(Weight(node, axis == kHeightAxis ? ".rows" : ".columns"));
    Dimensions shape{1, node.channels, 1, 1};
    shape[axis] = -1;
    return onnx_.Reshape(onnx_.Apply("MatMul", {table, tents}), shape);
  }

  Name Attention(const Node& node, const std::vector<Name>& in) {
    const int depth = node.channels / node.heads;
    const auto by_head = [&](const Name& x) {
      return onnx_.Reshape(x, {0, node.heads, depth, -1});
    };
    const auto swapped = [&](const Name& x) { return onnx_.Transpose(x, {0, 1, 3, 2}); };
    const Name scale = onnx_.Scalar(1 / std::sqrt(static_cast<float>(depth)));
    const Name query = swapped(by_head(onnx_.Apply("Mul", {in[0], scale})));
    const Name shares =
        onnx_.Apply("Softmax", {onnx_.Apply("MatMul", {query, by_head(in[1])})}, {{"axis", 3}});
    return ShapedLikeInput(node, swapped(onnx_.Apply("MatMul", {shares, swapped(by_head(in[2]))})));
  }

  // Laid out as [batch, codewords, pixels], with |x - b|² expanded into a matrix product.
  Name Encode(const Node& node, const Name& map) {
    const Tensor& table = Weight(node, ".codewords");
    const Name codewords = onnx_.Floats({{1, table.shape[0], table.shape[1]}, table.values});
    const auto sum = [&](const Name& x, int axis) {
      return onnx_.Apply("ReduceSum", {x, onnx_.Integers({axis})});
    };
    const auto squared_length = [&](const Name& x, int axis) {
      return sum(onnx_.Apply("Mul", {x, x}), axis);
    };
    const Name x = onnx_.Reshape(map, {0, 0, -1});
    const Name cross =
        onnx_.Apply("Mul", {onnx_.Apply("MatMul", {codewords, x}), onnx_.Scalar(-2)});
    const Name distances = onnx_.Apply(
        "Add", {onnx_.Apply("Add", {cross, squared_length(x, 1)}), squared_length(codewords, 2)});
    const Name smoothing = onnx_.Floats({{1, node.channels, 1}, Weight(node, ".smoothing").values});
    const Name shares =
        onnx_.Apply("Softmax", {onnx_.Apply("Mul", {distances, smoothing})}, {{"axis", 1}});
    const Name residuals =
        onnx_.Apply("Sub", {onnx_.Apply("MatMul", {shares, onnx_.Transpose(x, {0, 2, 1})}),
                            onnx_.Apply("Mul", {sum(shares, 2), codewords})});
    return onnx_.Reshape(residuals, {0, node.channels, table.shape[1], 1});
  }

  // [1, 1, pixels, 2]: the least centre that each cell can give, in input pixels.
  Name Grid(const HeadLevel& level) {
    const auto stride = static_cast<float>(level.stride);
    const auto line = [&](int axis, const Dimensions& shape, const Tensor& step) {
      const Name cells = onnx_.Apply(
          "Sub", {Indices(level.output, axis).first, onnx_.Scalar(level.Reach() - 0.5F)});
      return onnx_.Apply("Mul", {onnx_.Reshape(cells, shape), onnx_.Floats(step)});
    };
    return onnx_.Reshape(
        onnx_.Apply("Add", {line(kHeightAxis, {-1, 1, 1}, {{1, 1, 2}, {0, stride}}),
                            line(kWidthAxis, {1, -1, 1}, {{1, 1, 2}, {stride, 0}})}),
        {1, 1, -1, 2});
  }

  Name DecodeLevel(const HeadLevel& level, int fields) {
    const int64_t anchors = std::ssize(level.anchors);
    Tensor largest{{1, anchors, 1, 2}, {}};  // (2σ)² · anchor = σ² · 4 anchor
    const float most = std::exp2(level.Power());
    for (const Anchor& anchor : level.anchors) {
      largest.values.insert(largest.values.end(), {most * anchor.width, most * anchor.height});
    }
    const Name rows = onnx_.Apply(
        "Sigmoid", {onnx_.Transpose(onnx_.Reshape(values_[level.output], {0, anchors, fields, -1}),
                                    {0, 1, 3, 2})});
    const Name offset =
        onnx_.Apply("Mul", {onnx_.Slice(rows, 3, kFieldX, kFieldWidth),
                            onnx_.Scalar(2 * level.Reach() * static_cast<float>(level.stride))});
    Name stretch = onnx_.Slice(rows, 3, kFieldWidth, kFieldObjectness);
    for (int power = 1; power < static_cast<int>(level.Power()); power *= 2)
      stretch = onnx_.Apply("Mul", {stretch, stretch});
    const Name decoded = onnx_.Apply("Concat",
                                     {onnx_.Apply("Add", {offset, Grid(level)}),
                                      onnx_.Apply("Mul", {stretch, onnx_.Floats(largest)}),
                                      onnx_.Slice(rows, 3, kFieldObjectness, fields)},
                                     {{"axis", 3}});
    return onnx_.Reshape(decoded, {0, -1, fields});
  }

  Model model_;
  OnnxOptions options_;
  OnnxBuilder onnx_;
  std::vector<Shape> shapes_;  // by node; if the size is free, at the largest
  std::vector<Name> values_;   // by node
};

}  // namespace

OnnxExport ExportOnnx(const Model& model, const OnnxOptions& options) {
  RequireFloats(model, "export");
  return Exporter(model, options).Run();
}

}  // namespace pomona
