#pragma once

#include <span>
#include <string>

namespace pomona {

// The three parts of the loss for one picture, each with its gain applied.
struct Losses {
  double box = 0;
  double objectness = 0;
  double classes = 0;

  double Total() const { return box + objectness + classes; }
  void Add(const Losses& other, double weight) {
    box += weight * other.box;
    objectness += weight * other.objectness;
    classes += weight * other.classes;
  }
  bool operator==(const Losses&) const = default;
};

// One row of results.csv. It holds no times, so that a repeated run repeats the file.
struct EpochRecord {
  int epoch = 0;  // from 1
  double learning_rate = 0;
  Losses train;
  Losses val;
  double confidence = 0;  // as chosen on this epoch; the next three are taken at it
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  double ap50 = 0;
  double ap = 0;

  double Fitness() const { return 0.1 * ap50 + 0.9 * ap; }
  bool operator==(const EpochRecord&) const = default;
};

// The fittest, and of equals the latest. `history` is not empty.
const EpochRecord& BestEpoch(std::span<const EpochRecord> history);

std::string HistoryCsv(std::span<const EpochRecord> history);

}  // namespace pomona
