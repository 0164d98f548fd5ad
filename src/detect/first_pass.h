#pragma once

#include <functional>
#include <utility>

#include "core/stopwatch.h"
#include "engine/backend.h"

namespace pomona {

// Stands in for a Runner during one detection, and shows its first pass, which is over the whole
// photo, to an observer.
class FirstPassWatcher : public Runner {
 public:
  using Observer = std::function<void(std::span<const FeatureMap> outputs, double milliseconds)>;

  FirstPassWatcher(Runner& runner, Observer observer)
      : runner_(runner), observer_(std::move(observer)) {}

  std::span<const FeatureMap> Run(const Image& input) override {
    const Stopwatch stopwatch;
    const std::span<const FeatureMap> outputs = runner_.Run(input);
    if (const Observer observer = std::exchange(observer_, nullptr))
      observer(outputs, stopwatch.Milliseconds());
    return outputs;
  }

 private:
  Runner& runner_;
  Observer observer_;
};

}  // namespace pomona
