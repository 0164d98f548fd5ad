#include "testing/models.h"

#include <cmath>
#include <limits>

#include "core/random.h"
#include "model/architecture.h"

namespace pomona {

Model ScrambledModel(std::string_view architecture) {
  Model model = BuildModel(ParseArchitecture(architecture), {"unripe", "ripe"});
  Random random{1};
  for (auto& [name, tensor] : model.weights) {
    const bool is_table = name.ends_with(".rows") || name.ends_with(".columns");
    for (float& value : tensor.values) {
      if (tensor.shape.size() == 4) {
        value *= 2.5F;  // so that the signal neither dies out nor grows from layer to layer
      } else if (name.ends_with(".weight") || name.ends_with(".running_var")) {
        value = random.Uniform(0.7F, 1.3F);
      } else if (name.ends_with(".smoothing")) {
        value *= 0.02F;
      } else {
        value = random.Normal(is_table ? 1 : 0.2F);
      }
    }
  }
  return model;
}

Tensor ToTensor(const FeatureMap& map) {
  Tensor tensor{{1, map.channels, map.height, map.width}, {}};
  for (int channel = 0; channel < map.channels; ++channel) {
    for (int pixel = 0; pixel < map.Pixels(); ++pixel)
      tensor.values.push_back(map.pixels[pixel][channel]);
  }
  return tensor;
}

float RelativeError(const Tensor& actual, const Tensor& expected) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (actual.shape != expected.shape) return kInfinity;
  float largest = std::numeric_limits<float>::min();
  float worst = 0;
  for (size_t index = 0; index < expected.values.size(); ++index) {
    const float difference = std::abs(actual.values[index] - expected.values[index]);
    if (!std::isfinite(difference)) return kInfinity;
    largest = std::max(largest, std::abs(expected.values[index]));
    worst = std::max(worst, difference);
  }
  return worst / largest;
}

}  // namespace pomona
