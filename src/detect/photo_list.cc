#include "detect/photo_list.h"

#include <set>

#include "core/error.h"
#include "image/image_file.h"
#include "video/source_name.h"

namespace pomona {
namespace {

std::vector<fs::path> Expand(const fs::path& source, bool whole_folders) {
  if (!fs::exists(source)) throw Error("no such file or folder");
  std::vector<fs::path> photos =
      fs::is_directory(source) && !whole_folders ? FindImages(source) : std::vector{source};
  if (photos.empty()) throw Error("no photos in this folder");
  return photos;
}

}  // namespace

PhotoList ListPhotos(std::span<const fs::path> sources, bool whole_folders) {
  PhotoList list;
  fs::path root;
  std::set<fs::path> listed;
  for (const fs::path& source : sources) {
    if (IsCameraName(source)) {
      list.photos.push_back({source, {}});
      continue;
    }
    try {
      for (const fs::path& photo :
           NamingFile(source, [&] { return Expand(source, whole_folders); })) {
        if (listed.insert(FullPath(photo)).second) list.photos.push_back({photo, {}});
      }
      const fs::path folder = fs::is_directory(source) && !whole_folders
                                  ? FullPath(source)
                                  : FolderPath(source).parent_path();
      root = root.empty() ? folder : CommonFolder(root, folder);
    } catch (const Error& error) {
      list.failures.emplace_back(error.what());
    }
  }

  std::set<std::string> taken{"classes"};  // the class list lies among the label files
  for (ListedPhoto& photo : list.photos) {
    const fs::path relative =
        IsCameraName(photo.source) ? "camera" : FolderPath(photo.source).lexically_relative(root);
    photo.name = fs::path(relative).replace_extension();
    // Beside a.jpg, a.png keeps its extension as part of its name.
    for (std::string longer = relative; !taken.insert(photo.name).second; longer += '_')
      photo.name = longer;
  }
  return list;
}

}  // namespace pomona
