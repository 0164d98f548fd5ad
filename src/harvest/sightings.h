#pragma once

#include <opencv2/core/matx.hpp>

#include "pomona/tracker.h"

namespace pomona {

// What has been seen of one fruit: the votes for its class, and the boxes that are not yet on
// record.
class Sightings {
 public:
  // `place` is its track's, in the box's pixels from any origin. `confidence` is the score from
  // which a lone detection is believed.
  void Add(int64_t frame, const Fruit& fruit, const cv::Vec2f& place, float confidence);
  // For a frame in which it was not detected: whether the pixels show it all the same.
  void Miss(bool shows) { shown_.push_back(shows); }
  bool WouldFill(int64_t frame) const;

  // Whether they are too many, or too sure, for a flicker.
  bool AreEnough() const;
  // Whether it was seen in every frame from its first to `frame`, and clearly on the whole.
  bool AreUnbrokenUntil(int64_t frame) const {
    return frame - first_frame_ + 1 == count_ && belief_ >= 0;
  }
  int64_t LastFrame() const { return last_frame_; }
  int Class() const;

  // Puts the waiting boxes on record.
  void Settle(int64_t id, std::vector<Sighting>& settled);

 private:
  int64_t count_ = 0;
  int64_t first_frame_ = 0;
  int64_t last_frame_ = 0;
  Box last_box_;
  cv::Vec2f last_place_;
  float belief_ = 0;  // the scores' summed excess over a bar
  bool is_believed_ = false;
  std::vector<bool> shown_;      // for the frames since the last sighting, if there were pixels
  std::map<int, double> votes_;  // summed scores, by class
  std::vector<Sighting> waiting_;
};

}  // namespace pomona
