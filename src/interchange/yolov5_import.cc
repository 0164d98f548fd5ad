#include "interchange/yolov5_import.h"

#include <utf8.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "interchange/torch_archive.h"
#include "model/architecture.h"
#include "model/blocks.h"
#include "model/shapes.h"

namespace pomona {
namespace {

constexpr std::string_view kStockOnly = "only the stock YOLOv5 n, s and m detectors can be read";

const PickleValue& Child(const PickleValue& module, std::string_view name) {
  for (const std::string_view group : {"_modules", "_parameters", "_buffers"}) {
    if (const PickleValue& child = module.Get(group).Get(name); !child.IsNone()) return child;
  }
  static const PickleValue kMissing;
  return kMissing;
}

// Follows a path such as "m.0.cv1.conv.weight".
const PickleValue& Descend(const PickleValue& module, std::string_view path) {
  const PickleValue* current = &module;
  for (const std::string_view name : SplitWords(path, ".")) current = &Child(*current, name);
  return *current;
}

size_t ChildCount(const PickleValue& module) { return module.Get("_modules").entries.size(); }

// A list up to v6.1, and a dict by number since.
std::vector<std::string> ClassNames(const PickleValue& names) {
  std::vector<std::string> result(names.items.size() + names.entries.size());
  if (result.empty() || result.size() > kMaxClasses) throw Error("it has no usable class names");
  const auto set = [&](size_t id, const PickleValue& name) {
    if (id >= result.size() || !utf8::is_valid(name.text.begin(), name.text.end())) {
      throw Error("its class names are damaged");
    }
    result[id] = name.text.empty() ? std::to_string(name.integer) : std::string(name.text);
  };
  for (size_t id = 0; id < names.items.size(); ++id) set(id, *names.items[id]);
  for (const auto& [id, name] : names.entries) set(id->integer, *name);
  return result;
}

Architecture Recognise(const PickleValue& layers) {
  const auto kind = [&](std::string_view index) { return Child(layers, index).ClassName(); };
  if (kind("24") != "Detect" || ChildCount(layers) != 25) throw Error("{}", kStockOnly);
  Architecture design = ParseArchitecture("yolov5-s");
  design.focus = kind("0") == "Focus";
  design.v5_backbone = kind("9") == "C3";
  design.spp = kind(design.v5_backbone ? "8" : "9") == "SPP";
  const Dimensions shape = TorchArchive::ShapeOf(Descend(layers, "1.conv.weight"));
  const int64_t width = shape.empty() ? 0 : shape[0];
  if (width != 32 && width != 64 && width != 96) throw Error("{}", kStockOnly);
  design.size = std::string_view("nsm")[width / 32 - 1];
  return design;
}

// The settings that change a layer's function and leave no trace in its tensors.
void CheckLayer(const Graph& graph, int index, const PickleValue& module) {
  const Layer& layer = graph.layers[index];
  bool stock = module.ClassName() == layer.kind;
  if (layer.kind == "Conv") {
    const Node& conv = graph.nodes[layer.output - 2];
    stock = stock && Child(module, "act").ClassName() == "SiLU" &&
            Child(module, "conv").Get("stride").At(0).integer == conv.stride;
  } else if (layer.kind == "Concat") {
    const auto from = static_cast<size_t>(module.Get("f").At(1).integer);
    stock = stock && from < graph.layers.size() &&
            graph.layers[from].output == graph.nodes[layer.output].inputs[1];
  } else if (layer.kind == "C3") {
    int repeats = 0;
    for (const Node& node : graph.nodes) {
      if (node.name.starts_with(layer.name + ".m.") && node.name.ends_with(".cv1.conv")) ++repeats;
    }
    stock = stock && std::cmp_equal(ChildCount(Child(module, "m")), repeats);
  }
  if (!stock) throw Error("layer {} is not the usual {}; {}", index, layer.kind, kStockOnly);
}

// Reads each tensor of `weights` under `prefix` from the same place under `module_path`.
void ReadTensors(const TorchArchive& archive, const PickleValue& layers, const std::string& prefix,
                 const std::string& module_path, Weights& weights) {
  for (auto entry = weights.lower_bound(prefix + ".");
       entry != weights.end() && entry->first.starts_with(prefix + "."); ++entry) {
    const std::string path = module_path + entry->first.substr(prefix.size());
    entry->second = NamingFile("tensor model." + path, [&] {
      return archive.ReadTensor(Descend(layers, path), entry->second.shape);
    });
  }
}

void ReadHead(const TorchArchive& archive, const PickleValue& layers, Model& model) {
  const Tensor anchors = NamingFile(
      "its anchors", [&] { return archive.ReadTensor(Descend(layers, "24.anchors"), {3, 3, 2}); });
  const float* in_cells = anchors.values.data();
  int index = 0;
  for (HeadLevel& level : model.graph.head) {
    ReadTensors(archive, layers, HeadName(level.stride), fmt::format("24.m.{}", index++),
                model.weights);
    const auto stride = static_cast<float>(level.stride);
    for (Anchor& anchor : level.anchors) {
      anchor = {in_cells[0] * stride, in_cells[1] * stride};
      in_cells += 2;
    }
  }
}

}  // namespace

Model ImportYolov5(std::string_view bytes) {
  const TorchArchive archive(bytes);
  const PickleValue& checkpoint = archive.Root();
  const PickleValue& network = checkpoint.Get(checkpoint.Get("ema").IsNone() ? "model" : "ema");
  const PickleValue& layers = Child(network, "model");
  if (layers.IsNone()) throw Error("a PyTorch file, but not a YOLOv5 checkpoint");

  const Architecture design = Recognise(layers);
  Model model = BuildModel(design, ClassNames(network.Get("names")));
  for (int index = 0; index < std::ssize(model.graph.layers); ++index) {
    const std::string number = std::to_string(index);
    CheckLayer(model.graph, index, Child(layers, number));
    // A Focus module holds its Conv one level down.
    const std::string path = model.graph.layers[index].kind == "Focus" ? number + ".conv" : number;
    ReadTensors(archive, layers, model.graph.layers[index].name, path, model.weights);
  }
  ReadHead(archive, layers, model);
  model.nms_iou = 0.45F;  // as YOLOv5 detects
  // Checkpoints record their training size from v6.2 on.
  const int64_t size = checkpoint.Get("opt").Get("imgsz").integer;
  if (size > 0 && size <= kMaxInputSide) {
    model.input_size = RoundUp(static_cast<int>(size), model.graph.Stride());
  }
  Validate(model);
  return model;
}

}  // namespace pomona
