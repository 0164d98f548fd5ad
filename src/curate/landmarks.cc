#include "curate/landmarks.h"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>

#include "core/random.h"

namespace pomona {
namespace {

constexpr int kReach = 8;  // of the pattern, in pixels each way
constexpr float kMinContrast = 4;
// A code in more pictures than this is a watermark, or a pattern too simple to mean anything.
constexpr ptrdiff_t kMaxSharers = 12;
constexpr int kMinVotes = 4;
constexpr int kMaxDrift = 2;  // between two votes for one offset, in pixels

// Each bit of a code compares two places.
std::array<std::array<cv::Point, 2>, 32> MakePattern() {
  Random random{0};
  const auto place = [&] {
    return cv::Point{random.Between(-kReach, kReach), random.Between(-kReach, kReach)};
  };
  std::array<std::array<cv::Point, 2>, 32> pattern;
  for (auto& [a, b] : pattern) {
    // Far apart, and not in the middle, which is always the brighter.
    while (std::min(cv::norm(a), cv::norm(b)) < 4 || cv::norm(a - b) < 6) {
      a = place();
      b = place();
    }
  }
  return pattern;
}

struct Sighting {
  Landmark landmark;
  int picture = 0;
};

struct Vote {
  std::pair<int, int> pictures;
  int16_t dx = 0;
  int16_t dy = 0;

  auto operator<=>(const Vote&) const = default;
};

// Calls visit(run) for each run of elements with one key.
template <typename Element, typename Key, typename Visitor>
void ForEachRun(const std::vector<Element>& sorted, const Key& key, const Visitor& visit) {
  for (auto begin = sorted.begin(); begin != sorted.end();) {
    const auto end = std::find_if(begin, sorted.end(),
                                  [&](const Element& next) { return key(next) != key(*begin); });
    visit(std::span(begin, end));
    begin = end;
  }
}

std::vector<Vote> CastVotes(std::span<const std::vector<Landmark>> pictures) {
  std::vector<Sighting> sightings;
  for (int picture = 0; picture < std::ssize(pictures); ++picture) {
    for (const Landmark& landmark : pictures[picture]) sightings.push_back({landmark, picture});
  }
  const auto code_of = [](const Sighting& sighting) { return sighting.landmark.code; };
  std::ranges::sort(sightings, {}, code_of);
  std::vector<Vote> votes;
  ForEachRun(sightings, code_of, [&](std::span<const Sighting> sharers) {
    if (std::ssize(sharers) > kMaxSharers) return;
    for (const Sighting& a : sharers) {
      for (const Sighting& b : sharers) {
        const auto dx = static_cast<int16_t>(a.landmark.x - b.landmark.x);
        const auto dy = static_cast<int16_t>(a.landmark.y - b.landmark.y);
        // What has not moved is a time stamp, or the robot's own arm.
        const bool has_moved = std::abs(dx) > kMaxDrift || std::abs(dy) > kMaxDrift;
        if (a.picture < b.picture && has_moved) votes.push_back({{a.picture, b.picture}, dx, dy});
      }
    }
  });
  std::ranges::sort(votes);
  return votes;
}

}  // namespace

std::vector<Landmark> LandmarksOf(const cv::Mat1b& grey) {
  static const auto kPattern = MakePattern();
  cv::Mat1f fine;
  cv::Mat1f coarse;
  cv::GaussianBlur(cv::Mat1f(grey), fine, {}, 1.6);
  cv::blur(fine, coarse, {7, 7});
  const cv::Mat1f contrast = fine - coarse;
  cv::Mat1f peaks;
  cv::dilate(contrast, peaks, cv::Mat1b::ones(11, 11));

  std::vector<Landmark> landmarks;
  for (int y = kReach; y < grey.rows - kReach; ++y) {
    for (int x = kReach; x < grey.cols - kReach; ++x) {
      if (contrast(y, x) < kMinContrast || contrast(y, x) < peaks(y, x)) continue;
      uint32_t code = 0;
      for (const auto& [a, b] : kPattern)
        code = 2 * code + (fine(cv::Point(x, y) + a) > fine(cv::Point(x, y) + b) ? 1 : 0);
      landmarks.push_back({code, static_cast<int16_t>(x), static_cast<int16_t>(y)});
    }
  }
  landmarks.shrink_to_fit();
  return landmarks;
}

std::vector<std::pair<int, int>> FindOverlaps(std::span<const std::vector<Landmark>> pictures) {
  std::vector<std::pair<int, int>> pairs;
  ForEachRun(
      CastVotes(pictures), [](const Vote& vote) { return vote.pictures; },
      [&](std::span<const Vote> votes) {
        const auto is_seconded = [&](const Vote& vote) {
          return std::ranges::count_if(votes, [&](const Vote& other) {
                   return std::abs(vote.dx - other.dx) <= kMaxDrift &&
                          std::abs(vote.dy - other.dy) <= kMaxDrift;
                 }) >= kMinVotes;
        };
        if (std::ranges::any_of(votes, is_seconded)) pairs.push_back(votes.front().pictures);
      });
  return pairs;
}

}  // namespace pomona
