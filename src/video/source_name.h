#pragma once

#include <string>

namespace pomona {

// A stream's URL, a device, or a camera's number.
bool IsCameraName(const std::string& name);
// That, or a file with a video's extension.
bool IsVideoName(const std::string& name);
bool IsUrl(const std::string& name);
// /dev/video0 for "0", unless a file has that name. Any other name comes back as it is.
std::string DevicePath(const std::string& name);

}  // namespace pomona
