#pragma once

#include <memory>

#include "core/files.h"
#include "video/frame_source.h"

namespace pomona {

// These three need FFmpeg and SDL.

// A video file, a V4L2 device or its number, or a stream's URL. No message names a password.
std::unique_ptr<FrameSource> OpenVideo(const std::string& name);
// H.264 in MP4, at the first frame's size. Frames keep their times.
std::unique_ptr<FrameSink> CreateVideoFile(const fs::path& file);
// Escape or Q closes it.
std::unique_ptr<FrameSink> OpenWindow(const std::string& title);

// They are loaded as a module, so that detecting in a photo does not wait for FFmpeg.
struct VideoModule {
  decltype(&OpenVideo) open_video;
  decltype(&CreateVideoFile) create_video_file;
  decltype(&OpenWindow) open_window;
};

extern "C" __attribute__((visibility("default"))) const VideoModule* PomonaVideoModule();

const VideoModule& LoadVideoModule();

// A folder of photos, or whatever OpenVideo takes.
std::unique_ptr<FrameSource> OpenFrames(const std::string& name);

}  // namespace pomona
