#pragma once

#include <memory>
#include <span>

#include "engine/feature_map.h"
#include "image/image.h"

namespace pomona {

// The memory and threads to run a Backend, which must outlive it. For one caller at a time.
class Runner {
 public:
  virtual ~Runner() = default;

  // The raw output of each head level, valid until the next call. Any input size will do whose
  // sides are multiples of the graph's stride.
  virtual std::span<const FeatureMap> Run(const Image& input) = 0;
};

// A model made ready for one device. Any number of Runners may share it, from any threads.
class Backend {
 public:
  virtual ~Backend() = default;

  // 0 threads means one a core. Their number does not change the results.
  virtual std::unique_ptr<Runner> MakeRunner(int threads) const = 0;
};

}  // namespace pomona
