#include "model/model_file.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "model/checked_json.h"

namespace pomona {

using nlohmann::json;

namespace {

// These names are part of the file format. The order of Op is not.
constexpr auto kOpNames = std::to_array<std::pair<Op, std::string_view>>({
    {Op::kInput, "input"},
    {Op::kConv, "conv"},
    {Op::kFocusConv, "focus_conv"},
    {Op::kBatchNorm, "batch_norm"},
    {Op::kNormalize, "normalize"},
    {Op::kScale, "scale"},
    {Op::kSilu, "silu"},
    {Op::kRelu, "relu"},
    {Op::kSigmoid, "sigmoid"},
    {Op::kGelu, "gelu"},
    {Op::kMaxPool, "max_pool"},
    {Op::kUpsample, "upsample"},
    {Op::kConcat, "concat"},
    {Op::kAdd, "add"},
    {Op::kMultiply, "multiply"},
    {Op::kMeanOverSpace, "mean_over_space"},
    {Op::kMaxOverSpace, "max_over_space"},
    {Op::kMeanOverChannels, "mean_over_channels"},
    {Op::kMaxOverChannels, "max_over_channels"},
    {Op::kTranspose, "transpose"},
    {Op::kAddPositions, "add_positions"},
    {Op::kAttention, "attention"},
    {Op::kEncode, "encode"},
    {Op::kPixelBlocks, "pixel_blocks"},
    {Op::kQuantize, "quantize"},
    {Op::kDequantize, "dequantize"},
    {Op::kByteConv, "byte_conv"},
});

constexpr std::string_view kAnchorHead = "yolov5_anchors";
constexpr std::string_view kAnchorFreeHead = "anchor_free";
constexpr std::string_view kPreprocessing = "letterbox_rgb_114";
constexpr std::string_view kEqualizing = "equalize_letterbox_rgb_114";

// Calls visit(key, field) for each setting that a node may leave at its default.
template <typename Visitor>
void ForEachSetting(const Visitor& visit) {
  visit("inputs", &Node::inputs);
  visit("channels", &Node::channels);
  visit("name", &Node::name);
  visit("kernel", &Node::kernel);
  visit("stride", &Node::stride);
  visit("padding", &Node::padding);
  visit("bias", &Node::bias);
  visit("heads", &Node::heads);
  visit("table_length", &Node::table_length);
  visit("epsilon", &Node::epsilon);
  visit("momentum", &Node::momentum);
  visit("bytes", &Node::bytes);
}

json NodeToJson(const Node& node) {
  json entry{{"op", NameOf(node.op)}};
  ForEachSetting([&](const char* key, auto field) {
    if (node.*field != Node{}.*field) entry[key] = node.*field;
  });
  return entry;
}

Node NodeFromJson(const json& entry) {
  const std::string name = entry.at("op");
  const auto* found = std::ranges::find(kOpNames, name, [](auto pair) { return pair.second; });
  if (found == kOpNames.end()) throw Error("unknown operation '{}'; update Pomona", name);
  Node node{.op = found->first};
  ForEachSetting([&](const char* key, auto field) {
    if (entry.contains(key)) entry[key].get_to(node.*field);
  });
  return node;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, name, kind, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Anchor, width, height)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeadLevel, output, stride, anchors)

namespace {

json Describe(const Model& model) {
  json nodes = json::array();
  for (const Node& node : model.graph.nodes) nodes.push_back(NodeToJson(node));
  return {{"architecture", model.architecture},
          {"class_names", model.class_names},
          {"input_size", model.input_size},
          {"photo_side", model.photo_side},
          {"preprocessing", model.equalize ? kEqualizing : kPreprocessing},
          {"confidence", model.confidence},
          {"nms_iou", model.nms_iou},
          {"nodes", std::move(nodes)},
          {"layers", model.graph.layers},
          {"head",
           {{"kind", model.graph.IsAnchorFree() ? kAnchorFreeHead : kAnchorHead},
            {"levels", model.graph.head}}}};
}

void CheckVersion(const Metadata& metadata) {
  const auto version = metadata.find("pomona_format");
  if (version == metadata.end()) throw Error("a safetensors file, but not a Pomona model");
  static_assert(kFormatVersion == 2);
  if (version->second != "1" && version->second != "2") {
    throw Error("format version {:.20} is newer than this program's {}; update Pomona",
                version->second, kFormatVersion);
  }
}

Model FromDescription(const json& description) {
  const std::string preprocessing = description.at("preprocessing");
  const std::string head = description.at("head").at("kind");
  if ((preprocessing != kPreprocessing && preprocessing != kEqualizing) ||
      (head != kAnchorHead && head != kAnchorFreeHead)) {
    throw Error("unknown preprocessing or kind of head; update Pomona");
  }
  Model model{.equalize = preprocessing == kEqualizing};
  description.at("architecture").get_to(model.architecture);
  description.at("class_names").get_to(model.class_names);
  description.at("input_size").get_to(model.input_size);
  model.photo_side = description.value("photo_side", 0);
  description.at("confidence").get_to(model.confidence);
  description.at("nms_iou").get_to(model.nms_iou);
  for (const json& entry : description.at("nodes"))
    model.graph.nodes.push_back(NodeFromJson(entry));
  description.at("layers").get_to(model.graph.layers);
  description.at("head").at("levels").get_to(model.graph.head);
  for (HeadLevel& level : model.graph.head) level.anchor_free = head == kAnchorFreeHead;
  return model;
}

}  // namespace

std::string_view NameOf(Op op) {
  return std::ranges::find(kOpNames, op, [](auto pair) { return pair.first; })->second;
}

// Safetensors has no check of its own, and a flipped bit would give plausible wrong boxes.
std::string Checksum(const TensorFile& file) {
  XXH64_hash_t hash = 0;
  const auto add = [&](const auto& range) {
    hash = XXH3_64bits_withSeed(range.data(), range.size() * sizeof(range[0]), hash);
  };
  for (const auto& [key, value] : file.metadata) {
    add(key);
    add(value);
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(name);
    add(tensor.values);
  }
  return fmt::format("{:016x}", hash);
}

std::string EncodeModelFile(const Model& model, TensorFile extras) {
  Validate(model);
  extras.tensors.insert(model.weights.begin(), model.weights.end());
  // Float models stay readable by programs that know only version 1.
  extras.metadata["pomona_format"] = model.graph.IsQuantized() ? "2" : "1";
  extras.metadata["model"] = Describe(model).dump();
  const std::string checksum = Checksum(extras);
  extras.metadata["checksum"] = checksum;
  std::set<std::string> whole;
  for (const Parameter& parameter : ParametersOf(model.graph)) {
    if (parameter.role == Role::kWhole) whole.insert(parameter.name);
  }
  return EncodeSafetensors(extras, whole);
}

Model ParseDescription(std::string_view text) try {
  return FromDescription(ParseChecked(text));
} catch (const json::exception& error) {
  throw Error("damaged description ({})", error.what());
}

ModelFile DecodeModelFile(std::string_view bytes) {
  TensorFile file = DecodeSafetensors(bytes, CheckVersion);
  const auto stored = file.metadata.extract("checksum");
  if (!stored || stored.mapped() != Checksum(file)) {
    throw Error("damaged: the content does not match its checksum");
  }
  Model model = ParseDescription(file.metadata["model"]);
  model.weights = std::move(file.tensors);
  Validate(model);

  Weights others = std::exchange(model.weights, {});
  for (const Parameter& parameter : ParametersOf(model.graph)) {
    model.weights.insert(others.extract(parameter.name));
  }
  file.metadata.erase("pomona_format");
  file.metadata.erase("model");
  return {std::move(model), {std::move(others), std::move(file.metadata)}};
}

void SaveModel(const fs::path& path, const Model& model) {
  WriteFileDurably(path, EncodeModelFile(model));
}

}  // namespace pomona
