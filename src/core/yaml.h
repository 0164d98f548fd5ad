#pragma once

#include <yaml-cpp/yaml.h>

#include "core/files.h"

namespace pomona {

// The first document of a small file, within limits on its nesting and on what its aliases repeat.
YAML::Node ReadYaml(const fs::path& file);

}  // namespace pomona
