#pragma once

#include <opencv2/core/types.hpp>
#include <span>
#include <string>
#include <vector>

#include "core/files.h"

namespace pomona {

struct Series {
  std::string name;
  std::vector<cv::Point2d> points;
};

struct Plot {
  enum class Kind : uint8_t {
    kRising,     // curves with room at the bottom right
    kFalling,    // with room at the top right
    kShares,     // both axes from 0 to 1
    kHistogram,  // on a logarithmic x axis
  };

  std::string name;  // of its files
  std::string caption;
  Kind kind = Kind::kRising;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
};

// Has gnuplot write NAME.pdf, NAME.svg and NAME.png (300 dpi) for each. Its script, with the data,
// stays in `folder` for those who want another style.
void DrawPlots(std::span<const Plot> plots, const fs::path& folder);

}  // namespace pomona
