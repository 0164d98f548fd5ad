#include "harvest/sightings.h"

#include <algorithm>
#include <cmath>

namespace pomona {
namespace {

constexpr int kEnough = 3;
constexpr double kEnoughScore = 1.5;  // in all, which two sure sightings have
constexpr int kMaxFilledGap = 3;
constexpr float kSideNoise = 8;  // in pixels; a larger change is a leaf's doing, or the frame's

Box Between(const Box& from, const Box& to, float share) {
  return {std::lerp(from.x1, to.x1, share), std::lerp(from.y1, to.y1, share),
          std::lerp(from.x2, to.x2, share), std::lerp(from.y2, to.y2, share)};
}

// Whether the detector only missed it. A fruit that has moved far may as well have been hidden.
bool IsShortGap(int64_t gap, const Box& before, const Box& after) {
  const float moved =
      std::hypot(after.CentreX() - before.CentreX(), after.CentreY() - before.CentreY());
  return gap == 1 || (gap <= kMaxFilledGap && moved < std::max(after.Width(), after.Height()));
}

Box Steadied(const Box& before, const Box& box) {
  const auto side = [](float old, float seen) {
    return std::abs(seen - old) < kSideNoise ? std::lerp(old, seen, 0.5F) : seen;
  };
  return Box::FromCentre(box.CentreX(), box.CentreY(), side(before.Width(), box.Width()),
                         side(before.Height(), box.Height()));
}

}  // namespace

void Sightings::Add(int64_t frame, const Fruit& fruit) {
  if (count_++ == 0) {
    first_frame_ = last_frame_ = frame;
    last_box_ = fruit.box;
  }
  const Box box = Steadied(last_box_, fruit.box);
  const int64_t gap = frame - last_frame_ - 1;
  for (int64_t step = 1; step <= gap && IsShortGap(gap, last_box_, box); ++step) {
    const float share = static_cast<float>(step) / static_cast<float>(gap + 1);
    waiting_.push_back({last_frame_ + step, 0, {Between(last_box_, box, share)}});
  }
  waiting_.push_back({frame, 0, {box, fruit.score}});
  votes_[fruit.class_id] += fruit.score;
  last_box_ = box;
  last_frame_ = frame;
}

bool Sightings::AreEnough() const {
  return count_ >= kEnough || (count_ > 1 && votes_.at(Class()) >= kEnoughScore);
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
