#pragma once

#include <cstdint>
#include <opencv2/core/types.hpp>
#include <span>
#include <vector>

#include "model/graph.h"
#include "pomona/box.h"

namespace pomona {

inline constexpr int kMaxCandidates = 16;

struct Candidate {
  int64_t row = 0;  // in all levels' cells end to end, each level by picture, y and x
  Box box;          // the label's, in cells from this cell's centre
};

// The cells of one level that may learn one label. The loss weighs them by how well they do.
struct CandidateGroup {
  std::vector<Candidate> cells;  // nearest first; never empty
  int class_id = 0;
};

// For an anchor-free head. A label has a group in each level that suits its size, and no cell is in
// two groups. `labels` holds each picture's, in pixels.
std::vector<CandidateGroup> FindCandidates(std::span<const std::vector<Label>> labels,
                                           std::span<const HeadLevel> head, cv::Size picture);

}  // namespace pomona
