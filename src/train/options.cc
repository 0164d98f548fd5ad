#include "train/options.h"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <type_traits>

#include "core/error.h"
#include "interchange/load_model.h"
#include "model/architecture.h"

namespace pomona {
namespace {

TrainOptions Recipe(const std::string& name) {
  TrainOptions options;
  options.recipe = name;
  if (name == "default") return options;

  // YOLOv5 v6.2, which both papers start from. It is tuned for long runs on large datasets.
  options.epochs = 300;
  options.crops = false;
  options.class_gain = 0;
  options.batch = 16;
  options.patience = 100;
  options.nominal_batch = 64;
  options.warmup_share = 0;
  options.ema_ramp = 2000;
  if (name == "cfruit") {
    options.arch = "cfruit-s";
    options.epochs = 150;
    options.batch = 32;
  } else if (name == "persimmon") {  // on v5.0, which had no clipping or early stopping
    options.arch = "persimmon-s";
    options.batch = 4;
    options.schedule = "cosine";
    options.final_lr = 0.2;
    options.warmup_batches = 1000;
    options.clip = 0;
    options.patience = 0;
  } else if (name != "yolov5") {
    throw UsageError("unknown recipe '{}'; use default, yolov5, cfruit or persimmon", name);
  }
  return options;
}

template <typename Value>
bool Parse(const std::string& text, Value& value) {
  if constexpr (std::is_same_v<Value, int>) {  // YAML would read 010 as octal
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    return status == std::errc() && end == text.data() + text.size();
  } else {
    return YAML::convert<Value>::decode(YAML::Node(text), value);
  }
}

void RequireOneOf(std::string_view option, const std::string& value,
                  std::initializer_list<std::string_view> choices) {
  if (!std::ranges::contains(choices, value))
    throw UsageError("--{} is '{}', but must be {}", option, value, fmt::join(choices, " or "));
}

bool IsPomona(const TrainOptions& options) {
  return !options.arch.empty() && ParseArchitecture(options.arch).IsPomona();
}

}  // namespace

TrainOptions OptionsFrom(const Settings& given) {
  TrainOptions options = Recipe(given.contains("recipe") ? given.at("recipe") : "default");
  ForEachOption([&]<typename Value, typename Owner>(const OptionInfo& info, Value Owner::* field) {
    const auto text = given.find(std::string(info.name));
    if (text == given.end() || Parse(text->second, options.*field)) return;
    throw UsageError("--{}: '{}' is not {}", info.name, text->second,
                     std::is_same_v<Value, bool>  ? "true or false"
                     : std::is_same_v<Value, int> ? "a whole number"
                                                  : "a number");
  });
  Validate(options);
  return options;
}

Settings SettingsOf(const TrainOptions& options) {
  Settings settings;
  ForEachOption([&](const OptionInfo& info, auto field) {
    settings[std::string(info.name)] = fmt::format("{}", options.*field);
  });
  return settings;
}

std::string ToYaml(const TrainOptions& options) {
  const Settings settings = SettingsOf(options);
  YAML::Node yaml;
  ForEachOption([&](const OptionInfo& info, auto /*field*/) {
    yaml[std::string(info.name)] = settings.at(std::string(info.name));
  });
  return YAML::Dump(yaml) + "\n";
}

Settings MachineSettingsOf(const TrainOptions& options) {
  Settings settings = SettingsOf(options);
  std::erase_if(settings, [](const auto& setting) {
    const std::string& name = setting.first;
    return name != "data" && name != "device" && name != "threads" && name != "cache-mb";
  });
  return settings;
}

TrainOptions OnThisMachine(const TrainOptions& options, const Settings& changes) {
  Settings settings = SettingsOf(options);
  for (const auto& [name, value] : changes) {
    if (!MachineSettingsOf(options).contains(name)) {
      throw UsageError("--{} cannot change in a resumed run; start a new one from its --weights",
                       name);
    }
    settings[name] = name == "data" ? FullPath(value).string() : value;  // to resume from anywhere
  }
  return OptionsFrom(settings);
}

bool UsesMuon(const TrainOptions& options) {
  return options.optimizer == "auto" ? IsPomona(options) : options.optimizer == "muon";
}

bool UsesCollages(const TrainOptions& options) {
  return options.layout == "auto" ? IsPomona(options) : options.layout == "collage";
}

bool IsWeightsFile(const std::string& weights) {
  return weights != "auto" && weights != "none" && weights != kStarter;
}

bool IsDeviceName(const std::string& name) {
  int index = 0;
  return name == "cpu" || name == "cuda" ||
         (name.starts_with("cuda:") && Parse(name.substr(5), index) && index >= 0);
}

void Validate(const TrainOptions& options) {
  ForEachOption([&]<typename Value, typename Owner>(const OptionInfo& info, Value Owner::* field) {
    if constexpr (std::is_arithmetic_v<Value>) {
      if (options.*field >= info.low && options.*field <= info.high) return;
      throw UsageError("--{} is {}, but must be from {} to {}", info.name, options.*field, info.low,
                       info.high);
    }
  });
  if (options.data.empty()) throw UsageError("--data is required");
  if (options.imgsz % 32 != 0 || options.photo_size % 32 != 0) {
    throw UsageError("--imgsz and --photo-size must be multiples of 32");
  }
  if (options.device != "auto" && !IsDeviceName(options.device)) {
    throw UsageError("--device is '{}', but must be auto, cpu, cuda or cuda:N", options.device);
  }
  RequireOneOf("schedule", options.schedule, {"linear", "cosine"});
  RequireOneOf("optimizer", options.optimizer, {"auto", "sgd", "muon"});
  RequireOneOf("layout", options.layout, {"auto", "mosaic", "collage"});
  if (!options.arch.empty()) ParseArchitecture(options.arch);
  if (!options.box_loss.empty()) ParseBoxLoss(options.box_loss, options.alpha);
}

BoxLossForm ParseBoxLoss(std::string_view name, double alpha) {
  constexpr std::string_view kAlphaPrefix = "alpha-";
  constexpr auto kNames = std::to_array<std::string_view>({"iou", "giou", "diou", "ciou", "eiou"});
  const bool is_alpha = name.starts_with(kAlphaPrefix);
  const auto* found = std::ranges::find(kNames, name.substr(is_alpha ? kAlphaPrefix.size() : 0));
  if (found == kNames.end()) {
    throw UsageError(
        "--box-loss '{}': use iou, giou, diou, ciou or eiou, or one of them after alpha-", name);
  }
  return {static_cast<IouKind>(found - kNames.begin()), is_alpha ? alpha : 1};
}

std::string DefaultBoxLoss(std::string_view architecture) {
  const std::string family = ParseArchitecture(architecture).family;
  if (family == "cfruit") return "eiou";
  return family == "persimmon" ? "alpha-ciou" : "ciou";
}

}  // namespace pomona
