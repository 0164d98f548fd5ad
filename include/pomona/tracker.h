#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "pomona/box.h"
#include "pomona/image.h"

#pragma GCC visibility push(default)
namespace pomona {

// One fruit in one frame.
struct Sighting {
  int64_t frame = 0;  // the number of updates before it
  int64_t id = 0;     // from 1
  Fruit fruit;        // with the class that its track has voted for so far; score 0 if not detected
};

struct TrackedFrame {
  // For each fruit that was given: its id, or 0 until it has been seen often enough, and its
  // track's class.
  std::vector<Sighting> fruits;
  // For a record of the tracks: this frame's fruit with an id, the earlier sightings of those that
  // have just got one, and boxes for short gaps that have just closed.
  std::vector<Sighting> settled;
};

// Gives each fruit one identity while the camera moves. Its memory is bounded. For one thread at a
// time.
class Tracker {
 public:
  // `settled` is never older than this many frames.
  static constexpr int kMaxDelay = 32;

  // It judges a fruit by its scores over the whole track, against the model's `confidence`. So give
  // it weaker detections too, down to WeakestScore. For boxes that have passed a threshold already,
  // give 0.
  explicit Tracker(float confidence);
  ~Tracker();
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;

  static float WeakestScore(float confidence) { return std::min(confidence, 0.1F); }

  // `frame.data` may be null. With pixels, the tracker also follows the camera past few fruit or
  // none.
  TrackedFrame Update(std::span<const Fruit> fruits, const ImageView& frame);

  // After the last frame: counts the fruit that have only just come into view, and gives their
  // boxes.
  std::vector<Sighting> Finish();

  // Of every fruit that has had an id, by class.
  std::map<int, int64_t> Counts() const;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace pomona
#pragma GCC visibility pop
