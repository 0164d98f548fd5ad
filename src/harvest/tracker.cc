#include "pomona/tracker.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "harvest/camera_motion.h"
#include "harvest/gain_prior.h"
#include "harvest/look.h"
#include "harvest/sightings.h"
#include "image/views.h"

namespace pomona {
namespace {

// In frames. A spot that has not returned by then was a false alarm.
constexpr int kMaxUncountedGap = 6;
constexpr int kFreshFrames = 3;  // tracks seen since then tell the camera's motion
// As log odds. One odd box of a counted fruit starts a track, which must not then take its place.
constexpr float kUncountedPenalty = 5;
// Variances, in pixels, of a shift that a search has found, and of one that is free to move.
constexpr float kRoughShift = 25;
constexpr float kUnknownShift = 400;
// Fruit out of sight are remembered, in case the camera turns back, up to these limits.
constexpr size_t kMaxRemembered = 3000;
constexpr float kMaxFramesAway = 6;  // in long sides of the frame

// A detector may box a fruit twice, once as a whole and once, less surely, a part of it.
bool IsPartOfAnother(const Fruit& fruit, std::span<const Fruit> fruits, float confidence) {
  const auto holds_it = [&](const Fruit& other) {
    return other.score > fruit.score &&
           2 * fruit.box.ClippedTo(other.box).Area() > std::min(fruit.box.Area(), other.box.Area());
  };
  return fruit.score < confidence + std::min(confidence, 1 - confidence) / 2 &&
         std::ranges::any_of(fruits, holds_it);
}

struct Entry {
  Track track;
  int64_t id = 0;
  Sightings seen;
  std::optional<Look> look;
};

}  // namespace

class Tracker::State {
 public:
  explicit State(float confidence) : confidence_(confidence) {}

  TrackedFrame Update(std::span<const Fruit> fruits, cv::Size frame, const Image& pixels) {
    // Boxes are scaled to the first frame's width, so that a stream may return at another size.
    if (frame_.empty()) frame_ = frame;
    const float scale = static_cast<float>(frame_.width) / static_cast<float>(frame.width);
    frame_.height = cvRound(static_cast<float>(frame.height) * scale);
    std::vector<Spot> spots;
    std::vector<size_t> fruit_of_spot;
    TrackedFrame result;
    for (const Fruit& fruit : fruits) {
      result.fruits.push_back({now_, 0, fruit});
      if (IsPartOfAnother(fruit, fruits, confidence_)) continue;
      spots.push_back(Spot::Of(fruit.box.Scaled(scale, scale), frame_));
      fruit_of_spot.push_back(result.fruits.size() - 1);
    }
    std::optional<cv::Vec2f> picture_shift = picture_.Measure(pixels);
    if (picture_shift) *picture_shift *= scale;

    const Associator associator(spots, frame_);
    const std::vector<Entry*> owners = Follow(spots, associator, picture_shift);
    std::vector<Entry> born;
    for (size_t index = 0; index < spots.size(); ++index) {
      Entry* owner = owners[index];
      if (owner == nullptr) owner = &born.emplace_back(Entry{gains_.Start(spots[index])});
      const Fruit& fruit = fruits[fruit_of_spot[index]];
      owner->seen.Add(now_, fruit, owner->track.Place() / scale, confidence_);
      if (!pixels.empty()) owner->look.emplace(pixels, fruit.box);
      if (owner->id > 0 || owner->seen.AreEnough()) Settle(*owner, result.settled);
      result.fruits[fruit_of_spot[index]] = {
          now_, owner->id, {fruit.box, fruit.score, owner->seen.Class()}};
    }
    if (!pixels.empty()) LookForMissed(pixels, scale);
    CountGlimpses(associator, result.settled);
    std::ranges::move(born, std::back_inserter(entries_));
    Forget();
    ++now_;
    return result;
  }

  std::vector<Sighting> Finish() {
    std::vector<Sighting> settled;
    for (Entry& entry : entries_) {
      if (entry.id == 0 && entry.seen.AreUnbrokenUntil(now_ - 1) && IsApart(entry))
        Settle(entry, settled);
    }
    return settled;
  }

  std::map<int, int64_t> Counts() const {
    std::map<int, int64_t> counts = forgotten_;
    for (const Entry& entry : entries_) {
      if (entry.id > 0) ++counts[entry.seen.Class()];
    }
    return counts;
  }

 private:
  // Moves every track with the camera, and returns the one that each spot belongs to, or null.
  std::vector<Entry*> Follow(std::span<const Spot> spots, const Associator& associator,
                             std::optional<cv::Vec2f> picture_shift) {
    std::vector<cv::Vec2f> guesses{velocity_, {}};
    if (picture_shift) guesses.insert(guesses.begin(), *picture_shift * picture_ratio_);
    MotionFit fit{{SearchShift(Witnesses(associator), spots, associator, guesses)}, kRoughShift};

    std::vector<Entry*> near;
    std::vector<const Track*> tracks;
    std::vector<float> bonus;
    for (Entry& entry : entries_) {
      const Track& track = entry.track;
      if (!associator.Shows(track.Place() + track.Gain() * fit.motion.shift, 2 * track.Side()))
        continue;
      near.push_back(&entry);
      tracks.push_back(&track);
      // The longer a fruit has been missing, the likelier it is still hidden.
      const auto missed =
          static_cast<float>(std::min<int64_t>(last_linked_ - entry.seen.LastFrame(), 4));
      bonus.push_back(-0.8F * std::max(missed, 0.F) - (entry.id == 0 ? kUncountedPenalty : 0));
    }
    const auto link = [&] {
      std::vector<Forecast> forecasts;
      for (const Track* track : tracks) forecasts.push_back(track->After(fit.motion, fit.doubt));
      return associator.Links(forecasts, bonus);
    };
    fit = FitMotion(tracks, spots, link(), {fit.motion, kUnknownShift});
    const std::vector<Link> links = link();
    fit = FitMotion(tracks, spots, links, {fit.motion, kUnknownShift});
    // With no fruit to go by, all tracks go astray together, and the next search brings them back.
    if (links.empty()) fit = {{guesses[0]}, 0};

    for (Entry& entry : entries_) entry.track.Move(fit.motion, std::min(fit.doubt, 1.F) / 4);
    std::vector<Entry*> owners(spots.size());
    gains_.Age();
    for (const auto& [track, spot, evidence] : links) {
      owners[spot] = near[track];
      near[track]->track.See(spots[spot]);
      gains_.Add(near[track]->track);
    }
    if (links.empty()) return owners;
    // After a blind stretch, the shift also made up for that, and is no guide to the next.
    if (now_ - last_linked_ == 1) LearnPace(fit.motion, picture_shift);
    last_linked_ = now_;
    return owners;
  }

  // The tracks that are most likely to be seen now.
  std::vector<const Track*> Witnesses(const Associator& associator) const {
    std::vector<const Track*> fresh;
    std::vector<const Track*> in_view;
    for (const Entry& entry : entries_) {
      if (last_linked_ - entry.seen.LastFrame() < kFreshFrames) {
        fresh.push_back(&entry.track);
      } else if (associator.Shows(entry.track.Place(), 0)) {
        in_view.push_back(&entry.track);
      }
    }
    if (fresh.size() < 8 || now_ - last_linked_ > 1)
      std::ranges::copy(in_view, std::back_inserter(fresh));
    return fresh;
  }

  // The picture's shift is mostly that of leaves and background, at a distance of their own.
  void LearnPace(const Motion& motion, std::optional<cv::Vec2f> picture_shift) {
    velocity_ = motion.shift;
    if (!picture_shift || cv::norm(*picture_shift) < 8) return;
    const float ratio = velocity_.dot(*picture_shift) / picture_shift->dot(*picture_shift);
    if (ratio > 0.1F && ratio < 10) picture_ratio_ = std::lerp(picture_ratio_, ratio, 0.3F);
  }

  void LookForMissed(const Image& pixels, float scale) {
    const cv::Size2f size = pixels.size();
    for (auto& [track, id, seen, look] : entries_) {
      if (!look || seen.LastFrame() == now_ || !seen.WouldFill(now_)) continue;
      const cv::Vec2f centre = track.Place() / scale + cv::Vec2f(size.width, size.height) / 2;
      const float side = track.Side() / scale;
      seen.Miss(look->ShowsIn(pixels, Box::FromCentre(centre[0], centre[1], side, side)));
    }
  }

  void Settle(Entry& entry, std::vector<Sighting>& settled) {
    if (entry.id == 0) entry.id = ++last_id_;
    entry.seen.Settle(entry.id, settled);
  }

  // A fruit that only grazed the frame had no chance of more sightings. But the last sliver of a
  // fruit that has been counted looks the same.
  void CountGlimpses(const Associator& associator, std::vector<Sighting>& settled) {
    for (Entry& entry : entries_) {
      if (entry.id > 0 || entry.seen.LastFrame() == now_ || !entry.seen.AreUnbrokenUntil(now_ - 1))
        continue;
      if (associator.Shows(entry.track.Place(), 0) || !IsApart(entry)) continue;
      Settle(entry, settled);
    }
  }

  bool IsApart(const Entry& entry) const {
    return std::ranges::none_of(entries_, [&](const Entry& other) {
      return other.id > 0 && other.seen.LastFrame() < entry.seen.LastFrame() &&
             cv::norm(other.track.Place() - entry.track.Place()) <
                 std::max(other.track.Side(), entry.track.Side());
    });
  }

  void Forget() {
    int64_t oldest_kept = 0;
    if (entries_.size() > kMaxRemembered + kMaxRemembered / 8) {
      std::vector<int64_t> times(entries_.size());
      std::ranges::transform(entries_, times.begin(),
                             [](const Entry& entry) { return entry.seen.LastFrame(); });
      std::ranges::nth_element(times, times.begin() + kMaxRemembered, std::greater());
      oldest_kept = std::min(times[kMaxRemembered] + 1, now_ - kFreshFrames);
    }
    const float far = kMaxFramesAway * static_cast<float>(std::max(frame_.width, frame_.height));
    std::erase_if(entries_, [&](const Entry& entry) {
      if (entry.id == 0) return now_ - entry.seen.LastFrame() > kMaxUncountedGap;
      const cv::Vec2f place = entry.track.Place();
      if (entry.seen.LastFrame() >= oldest_kept && place.dot(place) < far * far) return false;
      ++forgotten_[entry.seen.Class()];
      return true;
    });
  }

  float confidence_;
  std::vector<Entry> entries_;
  std::map<int, int64_t> forgotten_;  // counts, by class
  GainPrior gains_;
  PictureShift picture_;
  cv::Size frame_;
  cv::Vec2f velocity_;
  float picture_ratio_ = 1;
  int64_t now_ = 0;
  int64_t last_linked_ = 0;
  int64_t last_id_ = 0;
};

Tracker::Tracker(float confidence) : state_(std::make_unique<State>(confidence)) {
  if (!(confidence >= 0 && confidence <= 1))
    throw UsageError("the confidence {} is not from 0 to 1", confidence);
}
Tracker::~Tracker() = default;
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;

TrackedFrame Tracker::Update(std::span<const Fruit> fruits, const ImageView& frame) {
  if (frame.width < 1 || frame.height < 1)
    throw Error("a frame of {}x{} pixels cannot be tracked", frame.width, frame.height);
  for (const Fruit& fruit : fruits) {
    const Box& box = fruit.box;
    if (!std::isfinite(box.Area() + fruit.score) || box.x2 < box.x1 || box.y2 < box.y1)
      throw Error("a box to track is not finite, or its corners are swapped");
  }
  Image pixels;
  // The order of three channels does not matter here.
  if (frame.data != nullptr)
    pixels = ChannelsOf(frame.format) == 3 ? Image(Wrap(frame)) : ToRgb(frame);
  return state_->Update(fruits, {frame.width, frame.height}, pixels);
}

std::vector<Sighting> Tracker::Finish() { return state_->Finish(); }

std::map<int, int64_t> Tracker::Counts() const { return state_->Counts(); }

}  // namespace pomona
