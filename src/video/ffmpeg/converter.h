#pragma once

#include "image/image.h"
#include "video/ffmpeg/ffmpeg.h"

namespace pomona {

// Makes decoded frames into pictures as a player shows them: RGB, upright, with square pixels.
class Converter {
 public:
  Image Convert(const AVFrame& frame, const AVStream& stream);

 private:
  Owned<SwsContext> scaler_;
};

}  // namespace pomona
