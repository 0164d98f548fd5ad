#pragma once

#include "harvest/tracker.h"

namespace pomona {

// What has been seen of one fruit: the votes for its class, and the boxes that are not yet on
// record.
class Sightings {
 public:
  void Add(int64_t frame, const Fruit& fruit);

  // Whether they are too many, or too sure, for a flicker.
  bool AreEnough() const;
  // Whether it was seen in every frame from its first to `frame`.
  bool AreUnbrokenUntil(int64_t frame) const { return frame - first_frame_ + 1 == count_; }
  int64_t LastFrame() const { return last_frame_; }
  int Class() const;

  // Puts the waiting boxes on record.
  void Settle(int64_t id, std::vector<Sighting>& settled);

 private:
  int64_t count_ = 0;
  int64_t first_frame_ = 0;
  int64_t last_frame_ = 0;
  Box last_box_;
  std::map<int, double> votes_;  // summed scores, by class
  std::vector<Sighting> waiting_;
};

}  // namespace pomona
