#include "video/source_name.h"

#include <set>

#include "core/files.h"

namespace pomona {

bool IsUrl(const std::string& name) { return name.contains("://"); }

std::string DevicePath(const std::string& name) {
  const bool is_number = !name.empty() && name.size() <= 2 &&
                         name.find_first_not_of("0123456789") == std::string::npos;
  return is_number && !fs::exists(name) ? "/dev/video" + name : name;
}

bool IsCameraName(const std::string& name) {
  const std::string path = DevicePath(name);
  return IsUrl(name) || path.starts_with("/dev/video") || path.starts_with("/dev/v4l/");
}

bool IsVideoName(const std::string& name) {
  // The script `run` has the same list.
  static const std::set<std::string> kExtensions{
      ".3gp", ".avi", ".flv",  ".h264", ".h265", ".m4v", ".mjpeg", ".mkv",
      ".mov", ".mp4", ".mpeg", ".mpg",  ".mts",  ".ts",  ".webm",  ".wmv"};
  return IsCameraName(name) ||
         (kExtensions.contains(LowerCaseExtension(name)) && !fs::is_directory(name));
}

}  // namespace pomona
