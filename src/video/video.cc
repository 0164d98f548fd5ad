#include "video/video.h"

#include "core/modules.h"
#include "video/photo_sequence.h"

namespace pomona {

const VideoModule& LoadVideoModule() {
  void* entry =
      LoadSymbol("libpomona_video.so", "PomonaVideoModule", Binding::kUsual,
                 "video needs the package pomona-video, or a build with FFmpeg, which ./run makes");
  return *reinterpret_cast<decltype(&PomonaVideoModule)>(entry)();
}

std::unique_ptr<FrameSource> OpenFrames(const std::string& name) {
  return fs::is_directory(name) ? OpenPhotoSequence(name) : LoadVideoModule().open_video(name);
}

}  // namespace pomona
