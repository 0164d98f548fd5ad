#include "train/schedule.h"

#include <cmath>
#include <numbers>

#include "core/arithmetic.h"

namespace pomona {
namespace {

constexpr double kWarmupBiasRate = 0.1;
constexpr double kWarmupMomentum = 0.8;
constexpr double kDecayBatch = 64;

double WarmupBatches(const TrainOptions& options, int batches_per_epoch) {
  const double wanted =
      std::max<double>(options.warmup_epochs * batches_per_epoch, options.warmup_batches);
  const double limit = options.warmup_share * options.epochs * batches_per_epoch;
  return options.warmup_share > 0 ? std::min(wanted, limit) : wanted;
}

}  // namespace

StepSettings SettingsAt(const TrainOptions& options, int batches_per_epoch, int64_t batch) {
  const int64_t epoch = batch / batches_per_epoch;
  const double done = static_cast<double>(epoch) / options.epochs;
  const double remaining =
      options.schedule == "cosine" ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1 - done;
  const double rate = options.lr * std::lerp(options.final_lr, 1.0, remaining);

  const double warmup = WarmupBatches(options, batches_per_epoch);
  const double warmth = warmup > 0 ? std::min(1.0, static_cast<double>(batch) / warmup) : 1;
  const int batches_to_sum =
      std::max(1, RoundToInt(static_cast<double>(options.nominal_batch) / options.batch));
  return {.rate = rate * warmth,
          .bias_rate = std::lerp(kWarmupBiasRate, rate, warmth),
          .momentum = std::lerp(kWarmupMomentum, options.momentum, warmth),
          .weight_decay = options.weight_decay * options.batch * batches_to_sum / kDecayBatch,
          .batches_to_sum = RoundToInt(std::lerp(1, batches_to_sum, warmth))};
}

double EmaDecay(const TrainOptions& options, int64_t step) {
  constexpr double kLimit = 0.9999;
  const auto steps = static_cast<double>(step);
  if (options.ema_ramp > 0) return kLimit * (1 - std::exp(-steps / options.ema_ramp));
  // Step s then weighs in proportion to s^9, whatever the length of the run.
  return std::min(kLimit, (steps - 1) / (steps + 9));
}

}  // namespace pomona
