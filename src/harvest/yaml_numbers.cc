#include "harvest/yaml_numbers.h"

#include <cmath>

#include "core/error.h"

namespace pomona {
namespace {

constexpr size_t kMaxRow = 16;

void Gather(const YAML::Node& node, int depth, const char* key, std::vector<double>& numbers) {
  double number = 0;
  if (node.IsSequence() && depth < 2 && node.size() <= kMaxRow) {
    for (const YAML::Node& item : node) Gather(item, depth + 1, key, numbers);
  } else if (YAML::convert<double>::decode(node, number) && std::isfinite(number)) {
    numbers.push_back(number);
  } else {
    throw Error("line {}: '{}' must hold only numbers", node.Mark().line + 1, key);
  }
}

}  // namespace

YAML::Node ReadYamlMap(const fs::path& file) {
  const YAML::Node yaml = ReadYaml(file);
  if (!yaml.IsMap()) throw Error("{}: not YAML with names and values", file.string());
  return yaml;
}

std::vector<double> FindNumbers(const YAML::Node& map, std::initializer_list<const char*> keys,
                                size_t count) {
  std::vector<double> numbers;
  for (const char* key : keys) {
    const YAML::Node node = map[key];
    if (!node) continue;
    Gather(node.IsMap() && node["data"] ? node["data"] : node, 0, key, numbers);
    if (count > 0 && numbers.size() != count)
      throw Error("'{}' has {} numbers, but needs {}", key, numbers.size(), count);
    break;
  }
  return numbers;
}

}  // namespace pomona
