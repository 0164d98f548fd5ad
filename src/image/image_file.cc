#include "image/image_file.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "core/run_folder.h"
#include "image/codecs.h"

namespace pomona {
namespace {

constexpr uintmax_t kMaxImageBytes = 1024 * kMebibyte;

bool HasImageExtension(const fs::path& path) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".heic", ".heif",
                                       ".avif", ".bmp", ".dng", ".tif", ".tiff", ".webp"});
  return std::ranges::contains(kExtensions, LowerCaseExtension(path));
}

// Datasets are often put together from links, so follow them, but enter each folder once.
void CollectImages(const fs::path& folder, std::set<fs::path>& entered,
                   std::vector<fs::path>& images) {
  if (!entered.insert(fs::canonical(folder)).second) return;
  const std::set<fs::directory_entry> entries(fs::directory_iterator(folder), {});
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    std::error_code broken_link;  // listed as a file, so that reading it reports the cause
    if (!entry.is_directory(broken_link)) {
      if (HasImageExtension(entry)) images.push_back(entry);
    } else if (!IsRunFolder(entry)) {
      CollectImages(entry, entered, images);
    }
  }
}

}  // namespace

Photo DecodePhoto(std::string_view bytes, int long_side) {
  if (bytes.empty()) throw Error("the file is empty");
  if (bytes.starts_with("\xFF\xD8")) return DecodeJpeg(bytes, long_side);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, long_side);
  if (bytes.size() > 8 && bytes.substr(4, 4) == "ftyp") return DecodeHeif(bytes, long_side);
  throw Error("not a JPEG, PNG or HEIF picture");
}

Photo ReadPhoto(const fs::path& path, int long_side) {
  const std::string bytes = ReadFile(path, kMaxImageBytes);
  return NamingFile(path, [&] { return DecodePhoto(bytes, long_side); });
}

void WriteJpeg(const fs::path& path, const Image& image) { WriteFile(path, EncodeJpeg(image)); }

std::vector<fs::path> FindImages(const fs::path& folder) {
  std::set<fs::path> entered;
  std::vector<fs::path> images;
  CollectImages(folder, entered, images);
  return images;
}

}  // namespace pomona
