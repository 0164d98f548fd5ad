#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "video/frame_source.h"

namespace pomona {

// Opens a connection, whose Next blocks until a frame comes or the token is stopped.
using Connector = std::function<std::unique_ptr<FrameSource>(const std::stop_token&)>;

// Connects once, and throws if that fails. A connection that is not live comes back as it is. A
// live one is read on a thread of its own, so that frames never queue up, and is opened again
// whenever it fails or ends.
std::unique_ptr<FrameSource> KeepLive(Connector connect);

}  // namespace pomona
