#pragma once

#include <cmath>

namespace pomona {

template <typename Integer>
constexpr Integer DivideUp(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Integer>
constexpr Integer RoundUp(Integer value, Integer multiple) {
  return DivideUp(value, multiple) * multiple;
}

inline int RoundToInt(double value) { return static_cast<int>(std::lround(value)); }

inline float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace pomona
