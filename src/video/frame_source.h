#pragma once

#include <cstdint>
#include <optional>

#include "image/image.h"
#include "pomona/video.h"

namespace pomona {

struct Frame : FrameInfo {
  Image pixels;  // empty while a live source has no camera
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // As Video::Next describes.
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
