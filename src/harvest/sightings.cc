#include "harvest/sightings.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pomona {
namespace {

constexpr int kEnough = 3;
constexpr double kEnoughScore = 1.5;  // in all, which two sure sightings have
// Among many frames, some score high by chance. So each adds its excess over this share of the
// confidence, which allows for the poor views at the frame's edge.
constexpr float kBarShare = 0.9F;
// In multiples of the confidence.
constexpr float kEnoughBelief = 0.7F;
constexpr float kLeastBelief = -2;  // a fruit that comes out from behind a leaf can recover
constexpr int kMaxFilledGap = 3;
constexpr float kEdgeNoise = 8;  // in pixels; a larger change is a leaf's doing, or the frame's

Box Between(const Box& from, const Box& to, float share) {
  return {std::lerp(from.x1, to.x1, share), std::lerp(from.y1, to.y1, share),
          std::lerp(from.x2, to.x2, share), std::lerp(from.y2, to.y2, share)};
}

// Without pixels: whether the detector only missed it. A fruit that has moved far may as well have
// been hidden.
bool IsShortGap(int64_t gap, const Box& before, const Box& after) {
  const float moved =
      std::hypot(after.CentreX() - before.CentreX(), after.CentreY() - before.CentreY());
  return gap == 1 || moved < std::max(after.Width(), after.Height());
}

Box Steadied(const Box& expected, const Box& box) {
  const auto edge = [](float old, float seen) {
    return std::abs(seen - old) < kEdgeNoise ? std::lerp(old, seen, 0.5F) : seen;
  };
  return {edge(expected.x1, box.x1), edge(expected.y1, box.y1), edge(expected.x2, box.x2),
          edge(expected.y2, box.y2)};
}

}  // namespace

void Sightings::Add(int64_t frame, const Fruit& fruit, const cv::Vec2f& place, float confidence) {
  if (count_++ == 0) {
    first_frame_ = last_frame_ = frame;
    last_box_ = fruit.box;
    last_place_ = place;
  }
  const cv::Vec2f moved = place - std::exchange(last_place_, place);
  const Box box = Steadied(last_box_.Shifted(moved[0], moved[1]), fruit.box);
  const int64_t gap = frame - last_frame_ - 1;
  for (int64_t step = 1; step <= gap && gap <= kMaxFilledGap; ++step) {
    if (!(std::ssize(shown_) == gap ? shown_[step - 1] : IsShortGap(gap, last_box_, box))) continue;
    const float share = static_cast<float>(step) / static_cast<float>(gap + 1);
    waiting_.push_back({last_frame_ + step, 0, {Between(last_box_, box, share)}});
  }
  shown_.clear();
  waiting_.push_back({frame, 0, {box, fruit.score}});
  votes_[fruit.class_id] += fruit.score;
  last_box_ = box;
  last_frame_ = frame;
  belief_ = std::max(belief_ + fruit.score - kBarShare * confidence, kLeastBelief * confidence);
  is_believed_ = belief_ >= kEnoughBelief * confidence;
  std::erase_if(waiting_,
                [&](const Sighting& old) { return frame - old.frame >= Tracker::kMaxDelay - 1; });
}

bool Sightings::WouldFill(int64_t frame) const { return frame - last_frame_ <= kMaxFilledGap; }

bool Sightings::AreEnough() const {
  return is_believed_ && (count_ >= kEnough || (count_ > 1 && votes_.at(Class()) >= kEnoughScore));
}

int Sightings::Class() const {
  return std::ranges::max_element(votes_, {}, [](auto vote) { return vote.second; })->first;
}

void Sightings::Settle(int64_t id, std::vector<Sighting>& settled) {
  for (const Sighting& old : waiting_)
    settled.push_back({old.frame, id, {old.fruit.box, old.fruit.score, Class()}});
  waiting_.clear();
}

}  // namespace pomona
