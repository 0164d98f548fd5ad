#pragma once

#include "image/image.h"
#include "pomona/box.h"

namespace pomona {

// A fruit's colour, from a few of its pixels. It tells a fruit that the detector has missed from
// one that has gone behind a leaf.
class Look {
 public:
  Look(const Image& pixels, const Box& box);

  // True also if the leaves are of the same colour.
  bool ShowsIn(const Image& pixels, const Box& box) const;

 private:
  cv::Vec3b colour_;
};

}  // namespace pomona
