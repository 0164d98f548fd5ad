#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace pomona {

inline constexpr int kMaxClasses = 1000;

// Everything needed to find fruit, and everything that a model file holds.
struct Model {
  std::string architecture;  // such as "cfruit-s"; it describes `graph`, which alone decides
  Graph graph;
  Weights weights;
  std::vector<std::string> class_names;
  int input_size = 640;      // the long side that it was trained at
  float confidence = 0.25F;  // the lowest score that counts as a fruit
  float nms_iou = 0.6F;      // of two boxes that overlap by more, the weaker is dropped
  bool equalize = false;     // it learned from equalised photos, and must be shown such
  int photo_side = 0;        // the median long side of its training photos, or 0 if unknown

  int ClassCount() const { return static_cast<int>(class_names.size()); }
  bool operator==(const Model&) const = default;
};

// Throws unless the graph is sound and the weights are complete, of the right shapes, and finite.
void Validate(const Model& model);
// The same, but for the weights.
void ValidateNetwork(const Model& model);

// Everything but the nodes and their weights, as the start of a rewritten graph.
Model WithoutNodes(const Model& model);

// Throws if the model is quantised. `purpose` is such as "train from".
void RequireFloats(const Model& model, std::string_view purpose);

}  // namespace pomona
