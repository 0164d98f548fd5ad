#include "model/model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "model/shapes.h"

namespace pomona {
namespace {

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
        int64_t{shape.width} * level.stride != width ||
        !std::ranges::all_of(level.anchors, is_size)) {
      throw Error("the head at stride {} does not fit its anchors and classes", level.stride);
    }
  }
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
    }
  }
}

}  // namespace

void Validate(const Model& model) {
  if (model.class_names.empty() || model.ClassCount() > kMaxClasses) {
    throw Error("a model needs from 1 to {} classes, not {}", kMaxClasses, model.ClassCount());
  }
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
  ValidateWeights(model);
}

}  // namespace pomona
