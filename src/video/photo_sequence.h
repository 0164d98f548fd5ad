#pragma once

#include <memory>

#include "core/files.h"
#include "video/frame_source.h"

namespace pomona {

// The photos in a folder as a recording, with frame 9 before frame 10.
std::unique_ptr<FrameSource> OpenPhotoSequence(const fs::path& folder);

}  // namespace pomona
