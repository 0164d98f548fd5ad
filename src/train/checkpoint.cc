#include "train/checkpoint.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "model/model_file.h"

namespace pomona {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Losses, box, objectness, classes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EpochRecord, epoch, learning_rate, train, val, confidence,
                                   precision, recall, f1, ap50, ap)

namespace {

constexpr const char* kStateKey = "training";
constexpr const char* kWeightsPrefix = "training/weights/";
constexpr const char* kVelocityPrefix = "training/velocity/";

}  // namespace

Checkpoint DecodeCheckpoint(std::string_view bytes) {
  ModelFile file = DecodeModelFile(bytes);
  if (!file.extras.metadata.contains(kStateKey)) {
    throw Error("a model, but not a checkpoint; to train it further, give it as --weights");
  }
  CheckJsonNesting(file.extras.metadata[kStateKey]);
  const auto state = nlohmann::json::parse(file.extras.metadata[kStateKey]);
  Checkpoint checkpoint{.options = OptionsFrom(state.at("options").get<Settings>()),
                        .model = std::move(file.model),
                        .steps = state.at("steps").get<int64_t>(),
                        .done = state.at("done").get<double>(),
                        .history = state.at("history").get<std::vector<EpochRecord>>()};
  const auto take = [&](const std::string& prefix, const Parameter& parameter) {
    Tensor& tensor = file.extras.tensors[prefix + parameter.name];
    if (tensor.shape != parameter.shape) throw Error("{}{} is missing", prefix, parameter.name);
    return std::move(tensor);
  };
  for (const Parameter& parameter : ParametersOf(checkpoint.model.graph)) {
    checkpoint.weights[parameter.name] = take(kWeightsPrefix, parameter);
    if (checkpoint.steps > 0 && parameter.role != Role::kStatistic) {
      checkpoint.velocity[parameter.name] = take(kVelocityPrefix, parameter);
    }
  }
  return checkpoint;
}

std::string EncodeCheckpoint(const Checkpoint& checkpoint) {
  TensorFile extras;
  for (const auto& [name, tensor] : checkpoint.weights)
    extras.tensors[kWeightsPrefix + name] = tensor;
  for (const auto& [name, tensor] : checkpoint.velocity)
    extras.tensors[kVelocityPrefix + name] = tensor;
  const nlohmann::json state{{"options", SettingsOf(checkpoint.options)},
                             {"steps", checkpoint.steps},
                             {"done", checkpoint.done},
                             {"history", checkpoint.history}};
  extras.metadata[kStateKey] = state.dump();
  return EncodeModelFile(checkpoint.model, std::move(extras));
}

Checkpoint LoadCheckpoint(const fs::path& path) {
  const std::string bytes = ReadFile(path, kMaxModelBytes);
  return NamingFile(path, [&] { return DecodeCheckpoint(bytes); });
}

}  // namespace pomona
