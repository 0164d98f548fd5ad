#include "model/transfer.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/random.h"
#include "model/architecture.h"
#include "model/focus.h"

namespace pomona {
namespace {

// The field of the source's head that means the same as `field` of the target's, or -1.
int MatchingField(int field, const Model& source, const Model& target) {
  if (field < kFieldClasses) return field;
  // A lone class's row is never trained, and must stay as it was initialised.
  if (source.ClassCount() == 1 || target.ClassCount() == 1) return -1;
  const auto found =
      std::ranges::find(source.class_names, target.class_names[field - kFieldClasses]);
  if (found == source.class_names.end()) return -1;
  return kFieldClasses + static_cast<int>(found - source.class_names.begin());
}

bool TransferHeadRows(const Tensor& from, Tensor& to, const Model& source, const Model& target) {
  const int source_fields = kFieldClasses + source.ClassCount();
  const int target_fields = kFieldClasses + target.ClassCount();
  const int64_t row_length = std::ssize(to.values) / to.shape[0];
  const int64_t anchors = to.shape[0] / target_fields;
  if (std::ssize(from.values) != anchors * source_fields * row_length) return false;
  for (int row = 0; row < to.shape[0]; ++row) {
    const int field = MatchingField(row % target_fields, source, target);
    if (field < 0) continue;
    const int source_row = row / target_fields * source_fields + field;
    std::copy_n(&from.values[source_row * row_length], row_length, &to.values[row * row_length]);
  }
  return true;
}

bool TransferTensor(const Tensor& from, Tensor& to) {
  const Dimensions& shape = from.shape;
  const bool is_conv = shape.size() == 4;
  if (shape == to.shape) {
    to = from;
  } else if (is_conv && to.shape == Dimensions{shape[0], 12, 3, 3} &&
             shape == Dimensions{shape[0], 3, 6, 6}) {
    to = FocusWeightFromConv(from);
  } else if (is_conv && to.shape == Dimensions{shape[0], 3, 6, 6} &&
             shape == Dimensions{shape[0], 12, 3, 3}) {
    to = ConvWeightFromFocus(from);
  } else {
    return false;
  }
  return true;
}

// Each channel becomes two neighbours. A convolution shares a weight between such twins unevenly,
// or they would get the same gradients and stay twins for ever.
void FillWider(const Tensor& from, Tensor& to, Random& random) {
  const int64_t columns = to.shape.size() > 1 ? to.shape[1] : 1;
  const int64_t row_twins = to.shape[0] / from.shape[0];
  const int64_t column_twins = to.shape.size() > 1 ? columns / from.shape[1] : 1;
  const int64_t taps = std::ssize(to.values) / to.shape[0] / columns;
  const bool shares = to.shape.size() == 4 && column_twins == 2;
  for (int64_t row = 0; row < to.shape[0]; ++row) {
    for (int64_t column = 0; column < columns; column += column_twins) {
      const float* source =
          &from.values[(row / row_twins * columns + column) / column_twins * taps];
      float* target = &to.values[(row * columns + column) * taps];
      for (int64_t tap = 0; tap < taps; ++tap) {
        const float share = shares ? random.Uniform(-0.5F, 1.5F) : 1;
        target[tap] = source[tap] * share;
        if (column_twins == 2) target[taps + tap] = source[tap] * (shares ? 1 - share : 1);
      }
    }
  }
}

// After Chen, Goodfellow and Shlens, "Net2Net" (2016).
Model WidenedToS(const Model& narrow) {
  Architecture design = ParseArchitecture(narrow.architecture);
  design.size = 's';
  Model wide = BuildModel(design, narrow.class_names);
  if (BuildModel(ParseArchitecture(narrow.architecture), narrow.class_names).graph.nodes !=
      narrow.graph.nodes) {
    throw Error("the weights are not laid out as {} is, so they cannot be widened",
                narrow.architecture);
  }
  Random random{0};
  for (auto& [name, tensor] : wide.weights) FillWider(narrow.weights.at(name), tensor, random);
  for (size_t level = 0; level < wide.graph.head.size(); ++level)
    wide.graph.head[level].anchors = narrow.graph.head.at(level).anchors;
  return wide;
}

}  // namespace

TransferSummary TransferWeights(const Model& source, Model& target) {
  RequireFloats(source, "train from");
  if (source.graph.IsAnchorFree() != target.graph.IsAnchorFree()) {
    throw UsageError("the weights of {} do not fit {}: the two have no layer in common",
                     source.architecture, target.architecture);
  }
  if (ParseArchitecture(target.architecture).size == 's' &&
      2 * source.graph.nodes[1].channels == target.graph.nodes[1].channels) {
    return TransferWeights(WidenedToS(source), target);
  }
  if (source.graph.nodes[1].channels != target.graph.nodes[1].channels) {
    throw UsageError("the weights of {} do not fit {}: both must have the same size, or n for s",
                     source.architecture, target.architecture);
  }
  std::set<std::string> head_tensors;
  for (HeadLevel& level : target.graph.head) {
    for (const Parameter& parameter :
         ParametersOf(target.graph, target.graph.nodes[level.output])) {
      head_tensors.insert(parameter.name);
    }
    const auto same = std::ranges::find(source.graph.head, level.stride, &HeadLevel::stride);
    if (same != source.graph.head.end() && same->anchors.size() == level.anchors.size()) {
      level.anchors = same->anchors;
    }
  }

  TransferSummary summary{.total_tensors = static_cast<int>(target.weights.size())};
  for (auto& [name, tensor] : target.weights) {
    const auto found = source.weights.find(name);
    if (found == source.weights.end()) continue;
    if (head_tensors.contains(name) ? TransferHeadRows(found->second, tensor, source, target)
                                    : TransferTensor(found->second, tensor)) {
      ++summary.tensors;
    }
  }
  return summary;
}

}  // namespace pomona
