#pragma once

#include <vector>

#include "core/yaml.h"

namespace pomona {

YAML::Node ReadYamlMap(const fs::path& file);

// The numbers under the first of `keys` that is there, row by row, or none. They may be one number,
// a list, a list of rows, or a matrix with `data`, as OpenCV and ROS write it. `count` is how many
// there must be, unless it is 0.
std::vector<double> FindNumbers(const YAML::Node& map, std::initializer_list<const char*> keys,
                                size_t count = 0);

}  // namespace pomona
