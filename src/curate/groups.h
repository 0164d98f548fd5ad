#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace pomona {

// Photos that belong together, as a disjoint-set forest. Each starts alone.
class Groups {
 public:
  explicit Groups(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void Join(int a, int b);
  // Joins photos whose keys are equal and not empty.
  void JoinByKey(std::span<const std::string> keys);

  // The lowest member of its group.
  int FirstOf(int photo);
  // Each in order, and ordered by their first members.
  std::vector<std::vector<int>> List();

 private:
  std::vector<int> parents_;
};

// Between an original's name and what `augment` did to it.
inline constexpr std::string_view kCopyMark = ".aug-";

// For each sample, the photo that its name says it was made from: IMGP8608 for the tile
// IMGP8608_27.jpg, and a for the copies a.aug-noise.jpg and Roboflow's a_jpg.rf.0c1d.jpg. Samples
// with equal results are kin.
std::vector<std::string> SourceNames(std::span<const Sample> samples, bool with_tiles = true);

}  // namespace pomona
