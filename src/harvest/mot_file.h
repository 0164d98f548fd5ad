#pragma once

#include "core/growing_file.h"
#include "pomona/tracker.h"

namespace pomona {

// MOTChallenge's rows: frame, id, left, top, width, height, score, class, -1, -1. Frames, classes
// and pixels count from 1.

// By frame, counted from 0. Ids are ignored, and a class of -1 or none is the first.
std::map<int64_t, std::vector<Fruit>> ReadMotDetections(const fs::path& file);

// Writes rows in the order of their frames, once no earlier one can come.
class MotWriter {
 public:
  explicit MotWriter(fs::path file) : file_(std::move(file)) {}

  // For each update of the tracker in turn, with the source's own number for that frame.
  void Add(int64_t source_frame, std::span<const Sighting> settled);
  void Finish(std::span<const Sighting> settled);

 private:
  struct Waiting {
    int64_t source_frame = 0;
    std::string rows;
  };

  void Queue(std::span<const Sighting> settled);
  void WriteUntil(size_t frames_left);

  GrowingFile file_;
  std::map<int64_t, Waiting> waiting_;  // by update
  int64_t updates_ = 0;
};

}  // namespace pomona
