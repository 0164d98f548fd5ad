#include "evaluate/bootstrap.h"

#include "core/random.h"
#include "core/thread_pool.h"

namespace pomona {

Trials Bootstrap(const Evaluator& evaluator, float confidence,
                 std::span<const std::vector<int>> groups, int count, int threads) {
  size_t scenes = 0;
  for (const std::vector<int>& group : groups) scenes += group.size();
  Trials trials;
  trials.fill(std::vector<double>(count));
  ThreadPool(threads).ParallelFor(count, [&](int trial, int /*thread*/) {
    Random random{trial};
    Accuracy accuracy;
    // A draw without fruit has no recall or AP.
    while (accuracy.counts.labels == 0) {
      std::vector<int> repeats(scenes);
      for (size_t draw = 0; draw < groups.size(); ++draw) {
        for (const int scene : groups[random.Between(0, static_cast<int>(groups.size()) - 1)])
          ++repeats[scene];
      }
      accuracy = evaluator.Summarize(confidence, repeats).overall;
    }
    for (size_t figure = 0; figure < kFigures.size(); ++figure)
      trials[figure][trial] = kFigures[figure].of(accuracy);
  });
  return trials;
}

Interval IntervalOf(const std::vector<double>& values) {
  return {Quantile(values, 0.025), Quantile(values, 0.975)};
}

Interval IntervalOfDifference(std::vector<double> values, std::span<const double> baseline) {
  std::ranges::transform(values, baseline, values.begin(), std::minus());
  return IntervalOf(values);
}

}  // namespace pomona
