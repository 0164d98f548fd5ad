#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "core/files.h"
#include "video/frame_source.h"

namespace pomona {

// The last two are the user's doing. Only a recording can be cut short.
enum class Ending : uint8_t { kWhole, kCameraStopped, kCutShort };

// How the commands that take video play it.
struct Playback {
  bool show = false;
  int64_t max_frames = 0;

  void AddTo(CLI::App& command);

  // Calls `visit` for each frame of a video, a camera or a folder of photos, until the source ends,
  // the window is closed or Ctrl-C is pressed. If `draws`, it is to draw on the frame, which then
  // goes to the window and, unless that is empty, to the file `video`.
  Ending Play(const std::string& source, const fs::path& video,
              const std::function<void(Frame& frame, bool draws)>& visit) const;
};

}  // namespace pomona
