#include "harvest/tracker.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "harvest/camera_motion.h"

namespace pomona {
namespace {

constexpr int kSightingsToCount = 3;
constexpr int kMaxUncountedGap =
    6;                            // frames; a spot that does not return by then was a false alarm
constexpr int kMaxFilledGap = 3;  // a longer one means that the fruit was hidden
constexpr int kFreshFrames = 3;   // tracks seen since then tell the camera's motion
// Fruit out of sight are remembered, in case the camera turns back, up to these limits.
constexpr size_t kMaxRemembered = 3000;
constexpr float kMaxFramesAway = 6;  // in long sides of the frame
static_assert(kSightingsToCount * (kMaxUncountedGap + 1) < Tracker::kMaxDelay);

struct Entry {
  Track track;
  int64_t id = 0;
  int64_t last_seen = 0;
  Fruit last;
  std::map<int, float> votes;     // summed scores, by class
  std::vector<Sighting> waiting;  // for an id

  int Class() const {
    return std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
  }
};

Box Between(const Box& from, const Box& to, float share) {
  return {std::lerp(from.x1, to.x1, share), std::lerp(from.y1, to.y1, share),
          std::lerp(from.x2, to.x2, share), std::lerp(from.y2, to.y2, share)};
}

// What gain to expect of a new fruit. Where the camera travels, large ones are near and have more.
// Where it only turns, all have the same.
class GainPrior {
 public:
  void Add(const Track& track) {
    const double weight = 1 / (track.GainVariance() + 0.002);
    const cv::Vec3d row(1, track.Side(), track.Gain());
    moments_ += weight * row * row.t();
    variances_ += weight * track.GainVariance();
  }
  void Age() {
    moments_ *= 0.8;
    variances_ *= 0.8;
  }

  Track Start(const Spot& spot) const {
    constexpr float kUnknown = 0.12F;
    const double total = moments_(0, 0);
    if (total < 1) return {spot, 1, kUnknown};
    const cv::Matx33d mean = moments_ * (1 / total);
    const double side_variance = mean(1, 1) - mean(0, 1) * mean(0, 1) + 16;
    const double covariance = mean(1, 2) - mean(0, 1) * mean(0, 2);
    const double slope = covariance / side_variance;
    const double gain = std::max(0.1, mean(0, 2) + slope * (spot.side - mean(0, 1)));
    const double unexplained = mean(2, 2) - mean(0, 2) * mean(0, 2) - slope * covariance;
    // A box that is cut or half hidden makes its fruit seem farther than it is.
    const double by_side = slope * spot.side * (spot.is_cut ? 0.4 : 0.12);
    return {spot, static_cast<float>(gain),
            static_cast<float>(unexplained + variances_ / total + by_side * by_side +
                               0.003 * gain * gain)};
  }

 private:
  cv::Matx33d moments_;
  double variances_ = 0;
};

}  // namespace

class Tracker::State {
 public:
  TrackedFrame Update(std::span<const Fruit> fruits, cv::Size frame, const Image& pixels) {
    // Boxes are scaled to the first frame's width, so that a stream may return at another size.
    if (frame_.empty()) frame_ = frame;
    const float scale = static_cast<float>(frame_.width) / static_cast<float>(frame.width);
    frame_.height = cvRound(static_cast<float>(frame.height) * scale);
    std::vector<Spot> spots;
    for (const Fruit& fruit : fruits)
      spots.push_back(Spot::Of(fruit.box.Scaled(scale, scale), frame_));
    std::optional<cv::Vec2f> picture_shift = picture_.Measure(pixels);
    if (picture_shift) *picture_shift *= scale;

    const std::vector<Entry*> owners = Follow(spots, picture_shift);
    TrackedFrame result;
    std::vector<Entry> born;
    for (size_t index = 0; index < spots.size(); ++index) {
      Entry* owner = owners[index];
      if (owner == nullptr) owner = &born.emplace_back(Entry{gains_.Start(spots[index])});
      result.fruits.push_back(Record(*owner, fruits[index], result.settled));
    }
    std::ranges::move(born, std::back_inserter(entries_));
    Forget();
    ++now_;
    return result;
  }

  std::map<int, int64_t> Counts() const {
    std::map<int, int64_t> counts = forgotten_;
    for (const Entry& entry : entries_) {
      if (entry.id > 0) ++counts[entry.Class()];
    }
    return counts;
  }

 private:
  // Moves every track with the camera, and returns the one that each spot belongs to, or null.
  std::vector<Entry*> Follow(std::span<const Spot> spots, std::optional<cv::Vec2f> picture_shift) {
    const Associator associator(spots, frame_);
    std::vector<cv::Vec2f> guesses{velocity_, {}};
    if (picture_shift) guesses.insert(guesses.begin(), *picture_shift * picture_ratio_);
    MotionFit fit{{SearchShift(Witnesses(associator), spots, associator, guesses)}, 25};

    std::vector<Entry*> near;
    std::vector<const Track*> tracks;
    std::vector<float> bonus;
    for (Entry& entry : entries_) {
      const Track& track = entry.track;
      if (!associator.Shows(track.Place() + track.Gain() * fit.motion.shift, 2 * track.Side()))
        continue;
      near.push_back(&entry);
      tracks.push_back(&track);
      bonus.push_back((entry.id > 0 ? 1.F : 0.F) +
                      (now_ - entry.last_seen <= kFreshFrames ? 1.F : 0.F));
    }
    const auto link = [&] {
      std::vector<Forecast> forecasts;
      for (const Track* track : tracks) forecasts.push_back(track->After(fit.motion, fit.doubt));
      return associator.Links(forecasts, bonus);
    };
    std::vector<Link> links;
    for (int round = 0; round < 2; ++round)
      fit = FitMotion(tracks, spots, link(), {fit.motion, 400});
    links = link();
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
      if (last_linked_ - entry.last_seen < kFreshFrames) {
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

  Sighting Record(Entry& entry, const Fruit& fruit, std::vector<Sighting>& settled) {
    const int64_t gap = entry.votes.empty() ? 0 : now_ - entry.last_seen - 1;
    for (int64_t step = 1; gap <= kMaxFilledGap && step <= gap; ++step) {
      const float share = static_cast<float>(step) / static_cast<float>(gap + 1);
      entry.waiting.push_back(
          {entry.last_seen + step, 0, {Between(entry.last.box, fruit.box, share)}});
    }
    entry.votes[fruit.class_id] += std::max(fruit.score, 1e-6F);
    entry.last = fruit;
    entry.last_seen = now_;
    entry.waiting.push_back({now_, 0, {fruit.box, std::max(fruit.score, 1e-6F)}});
    const auto was_seen = [](const Sighting& sighting) { return sighting.fruit.score > 0; };
    if (entry.id == 0 && std::ranges::count_if(entry.waiting, was_seen) >= kSightingsToCount)
      entry.id = ++last_id_;
    const int class_id = entry.Class();
    if (entry.id > 0) {
      for (const Sighting& old : entry.waiting)
        settled.push_back({old.frame, entry.id, {old.fruit.box, old.fruit.score, class_id}});
      entry.waiting.clear();
    }
    return {now_, entry.id, {fruit.box, fruit.score, class_id}};
  }

  void Forget() {
    int64_t oldest_kept = 0;
    if (entries_.size() > kMaxRemembered + kMaxRemembered / 8) {
      std::vector<int64_t> times(entries_.size());
      std::ranges::transform(entries_, times.begin(), &Entry::last_seen);
      std::ranges::nth_element(times, times.begin() + kMaxRemembered, std::greater());
      oldest_kept = std::min(times[kMaxRemembered] + 1, now_ - kFreshFrames);
    }
    const float far = kMaxFramesAway * static_cast<float>(std::max(frame_.width, frame_.height));
    std::erase_if(entries_, [&](const Entry& entry) {
      if (entry.id == 0) return now_ - entry.last_seen > kMaxUncountedGap;
      const cv::Vec2f place = entry.track.Place();
      if (entry.last_seen >= oldest_kept && place.dot(place) < far * far) return false;
      ++forgotten_[entry.Class()];
      return true;
    });
  }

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

Tracker::Tracker() : state_(std::make_unique<State>()) {}
Tracker::~Tracker() = default;

TrackedFrame Tracker::Update(std::span<const Fruit> fruits, cv::Size frame, const Image& pixels) {
  if (frame.empty())
    throw Error("a frame of {}x{} pixels cannot be tracked", frame.width, frame.height);
  for (const Fruit& fruit : fruits) {
    if (!std::isfinite(fruit.box.Area() + fruit.score)) throw Error("a box to track is not finite");
  }
  return state_->Update(fruits, frame, pixels);
}

std::map<int, int64_t> Tracker::Counts() const { return state_->Counts(); }

}  // namespace pomona
