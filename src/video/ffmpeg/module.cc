#include "video/video.h"

namespace pomona {

const VideoModule* PomonaVideoModule() {
  static constexpr VideoModule kModule{OpenVideo, CreateVideoFile, OpenWindow};
  return &kModule;
}

}  // namespace pomona
