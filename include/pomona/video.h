#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pomona/image.h"

#pragma GCC visibility push(default)
namespace pomona {

struct FrameInfo {
  int64_t index = 0;   // from 0, counting dropped frames too
  double seconds = 0;  // since the first frame
  // The rest is only for live sources.
  std::optional<std::chrono::system_clock::time_point> captured;
  int64_t dropped = 0;  // since the frame that was given before
  std::string trouble;  // why there is no camera
};

struct VideoFrame : FrameInfo {
  ImageView pixels;  // with no data while a live source has no camera
};

class Video {
 public:
  // A video file, a folder of its frames, a V4L2 device or its number, or a stream's URL. All but
  // the folder need the video module.
  explicit Video(const std::string& source);
  ~Video();
  Video(Video&&) noexcept;
  Video& operator=(Video&&) noexcept;

  // A recording gives each frame in turn, and then nothing. If it is damaged, it throws after the
  // frames that can be read.
  //
  // A live source never ends. It waits for a frame newer than the last, and gives the newest. If
  // none comes for two seconds, it gives a frame with no pixels, and keeps trying to reconnect.
  std::optional<VideoFrame> Next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pomona
#pragma GCC visibility pop
