#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "image/image.h"

namespace pomona {

struct Frame {
  Image pixels;        // empty while a live source has no camera
  int64_t index = 0;   // from 0, counting dropped frames too
  double seconds = 0;  // since the first frame
  // The rest is only for live sources.
  std::optional<std::chrono::system_clock::time_point> captured;
  int64_t dropped = 0;  // since the frame that was given before
  std::string trouble;  // why there is no camera
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // A recording gives each frame in turn, and then nothing. If it is damaged, it throws after the
  // frames that can be read.
  //
  // A live source never ends. It waits for a frame newer than the last, and gives the newest. If
  // none comes for two seconds, it gives a frame with no pixels, and keeps trying to reconnect.
  virtual std::optional<Frame> Next() = 0;

  virtual bool IsLive() const { return false; }
  virtual int64_t Length() const { return 0; }  // in frames, or 0 if unknown
};

// Where annotated frames go.
class FrameSink {
 public:
  virtual ~FrameSink() = default;

  // False once a window has been closed.
  virtual bool Put(const Image& pixels, double seconds) = 0;
  // Completes a file.
  virtual void Finish() {}
};

}  // namespace pomona
