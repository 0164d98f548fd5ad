#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>

namespace pomona {

// A random stream named by a few numbers, such as {seed, epoch, image}. Work that draws from its
// own stream gives the same result in any order, on any thread, and after a resume.
class Random {
 public:
  Random(std::initializer_list<int64_t> name) {
    std::seed_seq seeds(name);
    engine_.seed(seeds);
  }

  float Uniform(float low, float high) { return low + (high - low) * Unit(); }
  bool Chance(double probability) { return Unit() < probability; }
  // From `low` to `high`, both included.
  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }

  float Normal(float deviation = 1) {
    const float radius = std::sqrt(-2 * std::log(1 - Unit()));
    return deviation * radius * std::cos(2 * std::numbers::pi_v<float> * Unit());
  }

  template <typename Range>
  void Shuffle(Range& range) {
    std::shuffle(range.begin(), range.end(), engine_);
  }

 private:
  // In [0, 1). Under Clang, libstdc++'s real distributions take two logarithms for each draw.
  float Unit() { return static_cast<float>(engine_() >> 8) * 0x1p-24F; }

  std::mt19937 engine_;
};

}  // namespace pomona
