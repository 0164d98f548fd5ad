#include "model/architecture.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "model/blocks.h"
#include "model/pomona_network.h"

namespace pomona {
namespace {

struct Switch {
  std::string_view name;
  bool Architecture::* field;
};

constexpr auto kSwitches = std::to_array<Switch>({{"focus", &Architecture::focus},
                                                  {"spp", &Architecture::spp},
                                                  {"v5-backbone", &Architecture::v5_backbone},
                                                  {"cbt", &Architecture::cbt},
                                                  {"neck-cbam", &Architecture::neck_cbam},
                                                  {"backbone-cbam", &Architecture::backbone_cbam},
                                                  {"small-target", &Architecture::small_target},
                                                  {"cfp", &Architecture::cfp}});

std::optional<Architecture> FamilyNamed(std::string_view name) {
  if (name == "yolov5" || name == "pomona") return Architecture{.family = std::string(name)};
  if (name == "cfruit") return Architecture{.family = "cfruit", .cbt = true, .neck_cbam = true};
  if (name != "persimmon") return std::nullopt;
  return Architecture{.family = "persimmon",
                      .focus = true,
                      .spp = true,
                      .v5_backbone = true,
                      .backbone_cbam = true,
                      .small_target = true,
                      .cfp = true};
}

std::vector<Anchor> DefaultAnchors(int stride) {
  if (stride == 4) return {{5, 6}, {8, 14}, {15, 11}};
  if (stride == 8) return {{10, 13}, {16, 30}, {33, 23}};
  if (stride == 16) return {{30, 61}, {62, 45}, {59, 119}};
  return {{116, 90}, {156, 198}, {373, 326}};
}

// Layers are named by their place and stride, not by number, so that inserting one renames none
// and pretrained weights still find their layers.
class Network {
 public:
  Network(const Architecture& design, GraphBuilder& net) : design_(design), net_(net) {}

  void Build(int class_count) {
    const int finest = design_.small_target ? 4 : 8;
    AddBackbone();
    for (int stride = 32; stride > finest; stride /= 2) AddTopDownStage(stride);
    std::map<int, Value> outputs{{finest, x_}};
    for (int stride = 2 * finest; stride <= 32; stride *= 2) {
      AddBottomUpStage(stride);
      outputs[stride] = x_;
    }
    for (const auto& [stride, output] : outputs) {
      AnchorHead(net_, output, stride, DefaultAnchors(stride), class_count);
    }
  }

 private:
  void AddBackbone() {
    const std::string stem = "backbone.stem";
    if (design_.focus) {
      Add(stem, "Focus", Focus(net_, stem, x_, Width(2)));
    } else {
      AddConv(stem, Width(2), {.kernel = 6, .stride = 2});
    }
    const std::map<int, int> repeats{{4, 1}, {8, design_.v5_backbone ? 3 : 2}, {16, 3}, {32, 1}};
    for (const auto& [stride, count] : repeats) {
      const std::string stage = fmt::format("backbone.stride{}", stride);
      const bool pool_first = stride == 32 && design_.v5_backbone;
      AddConv(stage + ".down", Width(stride), {.kernel = 3, .stride = 2});
      if (pool_first) AddPooling();
      AddCsp(stage, stride, count, /*shortcut=*/!pool_first);
      if (design_.backbone_cbam) AddCbam(stage);
      backbone_[stride] = x_;
    }
    if (!design_.v5_backbone) AddPooling();
  }

  // The feature pyramid, from `stride` to half of it.
  void AddTopDownStage(int stride) {
    const std::string stage = fmt::format("fpn.stride{}", stride / 2);
    AddConv(stage + ".lateral", Width(stride / 2));
    laterals_[stride] = x_;
    if (design_.cfp && stride == 32) Add(stage + ".evc", "EVC", Evc(net_, stage + ".evc", x_));
    Add(stage + ".up", "Upsample", net_.Apply(Op::kUpsample, {x_}));
    AddMerge(stage, stride / 2, backbone_[stride / 2]);
  }

  // The path aggregation network, from half of `stride` to `stride`.
  void AddBottomUpStage(int stride) {
    const std::string stage = fmt::format("pan.stride{}", stride);
    AddConv(stage + ".down", Width(stride / 2), {.kernel = 3, .stride = 2});
    AddMerge(stage, stride, laterals_[stride]);
  }

  void AddMerge(const std::string& stage, int stride, Value other) {
    Add(stage + ".concat", "Concat", net_.Apply(Op::kConcat, {x_, other}));
    AddCsp(stage, stride, 1, /*shortcut=*/false);
    if (design_.neck_cbam) AddCbam(stage);
  }

  void AddCsp(const std::string& stage, int stride, int repeats, bool shortcut) {
    const std::string name = stage + ".csp";
    if (design_.size == 'm') repeats *= 2;
    if (design_.cbt && stride == 32) {
      Add(name, "CBT", Cbt(net_, name, x_, Width(stride), repeats));
    } else {
      Add(name, "C3", C3(net_, name, x_, Width(stride), repeats, shortcut));
    }
  }

  void AddPooling() {
    const std::string name = "backbone.pool";
    Add(name, design_.spp ? "SPP" : "SPPF",
        design_.spp ? Spp(net_, name, x_) : Sppf(net_, name, x_));
  }

  void AddCbam(const std::string& stage) {
    Add(stage + ".cbam", "CBAM", Cbam(net_, stage + ".cbam", x_));
  }

  void AddConv(const std::string& name, int channels, ConvOptions options = {}) {
    Add(name, "Conv", ConvBlock(net_, name, x_, channels, options));
  }

  void Add(const std::string& name, const std::string& kind, Value output) {
    x_ = net_.EndLayer(name, kind, output);
  }

  int Width(int stride) const {
    return stride * (design_.size == 'n' ? 8 : (design_.size == 's' ? 16 : 24));
  }

  const Architecture& design_;
  GraphBuilder& net_;
  Value x_ = GraphBuilder::kImage;  // the latest layer's output
  std::map<int, Value> backbone_;   // by stride
  std::map<int, Value> laterals_;   // by stride
};

}  // namespace

bool IsArchitectureName(std::string_view text) {
  return text.find_first_of("./") == std::string_view::npos &&
         FamilyNamed(text.substr(0, text.find('-')));
}

Architecture ParseArchitecture(std::string_view name) {
  const std::string_view base = name.substr(0, name.find('+'));
  const size_t dash = base.find('-');
  std::optional<Architecture> design = FamilyNamed(base.substr(0, dash));
  if (!design || dash + 2 != base.size() || base.find_first_of("nsm", dash) != dash + 1 ||
      (design->IsPomona() && name != "pomona-n" && name != "pomona-s")) {
    throw UsageError(
        "unknown architecture '{}'; use pomona-n or pomona-s, or yolov5, cfruit or persimmon with "
        "-n, -s or -m and any switches",
        name);
  }
  design->size = base.back();
  for (std::string_view word : SplitWords(name.substr(base.size()), "+")) {
    const bool on = !word.starts_with("no-");
    if (!on) word.remove_prefix(3);
    const auto* found = std::ranges::find(kSwitches, word, &Switch::name);
    if (found == kSwitches.end()) {
      std::string known;
      for (const Switch& option : kSwitches) known += fmt::format(" +{}", option.name);
      throw UsageError("unknown switch '{}' in '{}'; the switches are{}", word, name, known);
    }
    (*design).*(found->field) = on;
  }
  return *design;
}

std::string NameOf(const Architecture& architecture) {
  std::string name = fmt::format("{}-{}", architecture.family, architecture.size);
  const Architecture plain = ParseArchitecture(name);
  for (const auto& [word, field] : kSwitches) {
    if (architecture.*field == plain.*field) continue;
    name += fmt::format("+{}{}", architecture.*field ? "" : "no-", word);
  }
  return name;
}

Model BuildModel(const Architecture& architecture, const std::vector<std::string>& class_names,
                 int seed) {
  GraphBuilder net(seed);
  const auto class_count = static_cast<int>(class_names.size());
  if (architecture.IsPomona()) {
    BuildPomonaNetwork(net, architecture.size, class_count);
  } else {
    Network(architecture, net).Build(class_count);
  }
  return {NameOf(architecture), net.TakeGraph(), net.TakeWeights(), class_names};
}

}  // namespace pomona
