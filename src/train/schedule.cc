#include "train/schedule.h"

#include <cmath>
#include <numbers>

#include "core/arithmetic.h"

namespace pomona {
namespace {

constexpr double kWarmupBiasRate = 0.1;
constexpr double kWarmupMomentum = 0.8;
constexpr double kDecayBatch = 64;

// From 0 at the start to 1 at the end of the warm-up.
double Warmth(const TrainOptions& options, const Position& position) {
  const double batches =
      std::max<double>(options.warmup_epochs * position.batches_per_epoch, options.warmup_batches);
  const double by_length = batches > 0 ? static_cast<double>(position.batch) / batches : 1;
  const double by_share = options.warmup_share > 0 ? position.done / options.warmup_share : 0;
  return std::min(1.0, std::max(by_length, by_share));
}

}  // namespace

StepSettings SettingsAt(const TrainOptions& options, int pictures, const Position& position) {
  // YOLOv5 lowers the rate between epochs. A time budget may not last for one.
  const int64_t epoch = position.batch / position.batches_per_epoch;
  const double done = options.minutes > 0 || UsesMuon(options)
                          ? position.done
                          : static_cast<double>(epoch) / options.epochs;
  const double remaining =
      options.schedule == "cosine" ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1 - done;
  const double rate = options.lr * std::lerp(options.final_lr, 1.0, remaining);

  const double warmth = Warmth(options, position);
  const int batches_to_sum =
      std::max(1, RoundToInt(static_cast<double>(options.nominal_batch) / pictures));
  return {.rate = rate * warmth,
          .bias_rate = std::lerp(kWarmupBiasRate, rate, warmth),
          .momentum = std::lerp(kWarmupMomentum, options.momentum, warmth),
          .weight_decay = options.weight_decay * pictures * batches_to_sum / kDecayBatch,
          .batches_to_sum = RoundToInt(std::lerp(1, batches_to_sum, warmth))};
}

double EmaDecay(const TrainOptions& options, int64_t step) {
  constexpr double kLimit = 0.9999;
  const auto steps = static_cast<double>(step);
  if (options.ema_ramp > 0) return kLimit * (1 - std::exp(-steps / options.ema_ramp));
  // Step s then weighs in proportion to s^9, whatever the length of the run.
  return std::min(kLimit, (steps - 1) / (steps + 9));
}

double AdvanceByTime(double done, double spent, double left) {
  return left <= 0 ? 1 : std::lerp(done, 1.0, spent / (spent + left));
}

}  // namespace pomona
