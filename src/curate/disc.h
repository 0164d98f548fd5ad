#pragma once

#include <array>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/thread_pool.h"

namespace pomona {

// The largest circle in the middle of a photo, sampled along rings. A copy that is flipped or
// turned, by any angle, has the same rings reversed or shifted. Each sample is an average of ranks,
// so noise and changes of brightness hardly move it.
struct Disc {
  static constexpr int kRings = 12;
  static constexpr int kAngles = 64;
  std::array<int8_t, size_t{kRings} * kAngles> samples{};
};

// Nothing for a picture that is too plain to tell from others.
std::optional<Disc> DiscOf(const cv::Mat1b& grey);

// Pairs of copies, enough to connect each set of them. It takes time of about n log n.
std::vector<std::pair<int, int>> FindCopies(std::span<const std::optional<Disc>> discs,
                                            ThreadPool& pool);

}  // namespace pomona
