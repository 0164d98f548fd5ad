#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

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

// For JSON, where a float would show as 12.300000190734863.
inline double ToThousandths(double value) { return std::round(1000 * value) / 1000; }

// 0 if `whole` is.
inline double Share(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// The value below which `share` of the others lie, interpolated. `values` is not empty.
template <typename Real>
Real Quantile(std::vector<Real> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   static_cast<Real>(place - std::floor(place)));
}

template <typename Real>
Real Median(std::vector<Real> values) {
  return Quantile(std::move(values), 0.5);
}

inline float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace pomona
