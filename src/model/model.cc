#include "model/model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "model/shapes.h"

namespace pomona {
namespace {

constexpr size_t kMaxNodes = 10'000;

void ValidateHead(const Model& model, int height, int width) {
  const std::vector<Shape> shapes = InferShapes(model.graph, height, width);
  const auto is_node = [&](int index) { return index > 0 && index < std::ssize(shapes); };
  if (!std::ranges::all_of(model.graph.HeadOutputs(), is_node) ||
      !std::ranges::all_of(model.graph.LayerOutputs(), is_node)) {
    throw Error("a layer or head names a node that is not there");
  }
  for (const HeadLevel& level : model.graph.head) {
    const Shape& shape = shapes[level.output];
    const auto is_size = [](const Anchor& anchor) {
      return anchor.width > 0 && anchor.height > 0 && std::isfinite(anchor.width * anchor.height);
    };
    if (shape.channels != std::ssize(level.anchors) * (kFieldClasses + model.ClassCount()) ||
        int64_t{shape.height} * level.stride != height ||
        int64_t{shape.width} * level.stride != width || model.graph.nodes[level.output].bytes ||
        !std::ranges::all_of(level.anchors, is_size)) {
      throw Error("the head at stride {} does not fit its anchors and classes", level.stride);
    }
  }
}

// A small file can describe a network that no machine could run. The limits are for each input
// pixel, and several times what the largest architecture here needs.
void ValidateCost(const Model& model) {
  constexpr double kMaxValues = 8192;
  constexpr double kMaxFlops = 4e6;
  const int side = model.input_size;
  const double pixels = 1.0 * side * side;
  double values = 0;
  for (const Shape& shape : InferShapes(model.graph, side, side))
    values += 1.0 * shape.channels * shape.Pixels();
  if (values > kMaxValues * pixels ||
      1e9 * CountGigaflops(model.graph, side, side) > kMaxFlops * pixels)
    throw Error(
        "its network is above the limit of {} values and {} operations for each input pixel",
        kMaxValues, kMaxFlops);
}

void RequireWhole(const std::string& name, const Tensor& tensor, float low, float high) {
  const auto is_wrong = [&](float value) {
    return static_cast<float>(static_cast<int>(std::min(std::max(value, low), high))) != value;
  };
  if (std::ranges::count_if(tensor.values, is_wrong) > 0)
    throw Error("the tensor {} must hold whole numbers from {} to {}", name, low, high);
}

void ValidateWeights(const Model& model) {
  for (const Node& node : model.graph.nodes) {
    for (const Parameter& parameter : ParametersOf(model.graph, node)) {
      const auto found = model.weights.find(parameter.name);
      if (found == model.weights.end()) throw Error("the tensor {} is missing", parameter.name);
      const Tensor& tensor = found->second;
      if (tensor.shape != parameter.shape) {
        throw Error("the tensor {} has shape {}, not {}", parameter.name, tensor.shape,
                    parameter.shape);
      }
      if (std::ranges::count_if(tensor.values, [](float x) { return !std::isfinite(x); }) > 0) {
        throw Error("the tensor {} has values that are not finite", parameter.name);
      }
      if (parameter.role == Role::kWhole)
        RequireWhole(parameter.name, tensor, -kMaxWholeWeight, kMaxWholeWeight);
      if (parameter.name.ends_with(".padding") || parameter.name.ends_with(".zero"))
        RequireWhole(parameter.name, tensor, 0, 255);
      if (parameter.name.ends_with(".step") && !(std::ranges::min(tensor.values) >= kMinStep)) {
        throw Error("the tensor {} has a step below {}", parameter.name, kMinStep);
      }
    }
  }
}

}  // namespace

void ValidateNetwork(const Model& model) {
  if (model.class_names.empty() || model.ClassCount() > kMaxClasses) {
    throw Error("a model needs from 1 to {} classes, not {}", kMaxClasses, model.ClassCount());
  }
  if (model.graph.nodes.size() > kMaxNodes)
    throw Error("its graph is above the limit of {} nodes", kMaxNodes);
  if (model.graph.head.empty() || model.graph.Stride() < 1 || model.graph.Stride() > 256) {
    throw Error("the graph has no usable head");
  }
  if (!(model.confidence >= 0 && model.confidence <= 1 && model.nms_iou > 0 &&
        model.nms_iou <= 1)) {
    throw Error("the thresholds are not between 0 and 1");
  }
  // At a second size too, since no channel count may depend on the input's.
  ValidateHead(model, model.input_size, model.input_size);
  ValidateHead(model, 3 * model.graph.Stride(), 5 * model.graph.Stride());
  ValidateCost(model);
  const auto is_unfolded = [](const Node& node) {
    return node.op == Op::kBatchNorm || node.op == Op::kFocusConv ||
           ((node.op == Op::kConv || node.op == Op::kScale) && !node.bias);
  };
  if (model.graph.IsQuantized() && std::ranges::any_of(model.graph.nodes, is_unfolded))
    throw Error("an INT8 graph must be folded");
}

void Validate(const Model& model) {
  ValidateNetwork(model);
  ValidateWeights(model);
}

Model WithoutNodes(const Model& model) {
  return {.architecture = model.architecture,
          .graph = {.layers = model.graph.layers, .head = model.graph.head},
          .class_names = model.class_names,
          .input_size = model.input_size,
          .confidence = model.confidence,
          .nms_iou = model.nms_iou,
          .equalize = model.equalize,
          .photo_side = model.photo_side};
}

void RequireFloats(const Model& model, std::string_view purpose) {
  if (model.graph.IsQuantized())
    throw Error("cannot {} an INT8 model; give the float model that it was made from", purpose);
}

}  // namespace pomona
