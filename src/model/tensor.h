#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace pomona {

using Dimensions = std::vector<int64_t>;

inline int64_t ElementCount(const Dimensions& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

// Row-major, as in PyTorch: a convolution's weight is [out, in, height, width].
struct Tensor {
  Dimensions shape;
  std::vector<float> values;

  static Tensor Filled(const Dimensions& shape, float value) {
    return {shape, std::vector<float>(ElementCount(shape), value)};
  }

  bool operator==(const Tensor&) const = default;
};

using Weights = std::map<std::string, Tensor>;

}  // namespace pomona
