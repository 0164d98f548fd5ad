#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/box.h"

namespace pomona {

// Small faults that have one obvious remedy, which is applied in memory only.
struct LabelRepairs {
  int clipped = 0;
  int empty = 0;
  int repeated = 0;
};

struct LabelFault {
  int line = 0;
  std::string message;
};

struct ParsedLabels {
  std::vector<Label> labels;  // in fractions of the upright photo's width and height
  std::vector<LabelFault> faults;
};

// Each row is `class cx cy w h` or a polygon `class x1 y1 x2 y2 x3 y3 …`, with or without a score.
ParsedLabels ParseYoloLabels(std::string_view text, int class_count, LabelRepairs& repairs);

// Rows of `class cx cy w h` for boxes in the pixels of a `width` x `height` photo.
std::string FormatYoloLabels(std::span<const Fruit> fruits, int width, int height,
                             bool with_scores);

}  // namespace pomona
