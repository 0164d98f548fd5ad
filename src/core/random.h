#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace pomona {

// A random stream named by a few numbers, such as {seed, epoch, image}. Work that draws from its
// own stream gives the same result in any order, on any thread, and after a resume.
class Random {
 public:
  Random(std::initializer_list<int64_t> name) {
    std::seed_seq seeds(name);
    engine_.seed(seeds);
  }

  float Uniform(float low, float high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  float Normal(float deviation = 1) { return deviation * normal_(engine_); }
  bool Chance(double probability) { return std::bernoulli_distribution(probability)(engine_); }
  // From `low` to `high`, both included.
  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }

  template <typename Range>
  void Shuffle(Range& range) {
    std::shuffle(range.begin(), range.end(), engine_);
  }

 private:
  std::mt19937 engine_;
  std::normal_distribution<float> normal_;
};

}  // namespace pomona
