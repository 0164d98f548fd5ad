#include "dataset/photo_lookup.h"

#include "core/error.h"
#include "dataset/folder_names.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

// "c.jpg", "b/c.jpg", "a/b/c.jpg". People type .jpg for .JPG.
std::vector<std::string> EndingsOf(const fs::path& path) {
  std::vector<std::string> endings{path.stem().string() + LowerCaseExtension(path)};
  for (fs::path above = path.parent_path(); above.has_filename() && endings.size() < 5;
       above = above.parent_path()) {
    endings.push_back(above.filename().string() + "/" + endings.back());
  }
  return endings;
}

std::string WithoutDigits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

// Where two paths part, the written one either has moved, or names a neighbour of the photo's
// folder.
bool Contradicts(const fs::path& written, const fs::path& photo) {
  fs::path said = written.parent_path();
  fs::path real = photo.parent_path();
  for (; said.has_filename() && said.filename() == real.filename();
       said = said.parent_path(), real = real.parent_path()) {
    if (!SplitNamed(said.filename()).empty())
      return false;  // above a split lie only copies of the dataset
  }
  const std::string name = said.filename();
  if (name.empty() || name.starts_with('.')) return false;
  if (!SplitNamed(name).empty() && !SplitNamed(real.filename()).empty())
    return SplitNamed(name) != SplitNamed(real.filename());
  if (IsPhotoFolderName(name) || IsLabelFolderName(name)) return false;
  return WithoutDigits(name) == WithoutDigits(real.filename()) ||
         fs::is_directory(real.parent_path() / name);
}

}  // namespace

PhotoLookup::PhotoLookup(std::vector<fs::path> photos) : photos_(std::move(photos)) {
  for (int photo = 0; photo < std::ssize(photos_); ++photo) {
    for (const fs::path& path : {photos_[photo], fs::path(photos_[photo]).replace_extension()}) {
      for (const std::string& ending : EndingsOf(path)) {
        std::vector<int>& owners = by_ending_[ending];
        if (owners.empty() || owners.back() != photo) owners.push_back(photo);
      }
    }
  }
}

std::vector<int> PhotoLookup::Candidates(const std::string& written) const {
  const fs::path path = PortablePath(written).lexically_normal();
  const std::vector<std::string> endings = EndingsOf(path);
  const auto longest =
      std::find_if(endings.rbegin(), endings.rend(),
                   [&](const std::string& ending) { return by_ending_.contains(ending); });
  if (longest == endings.rend()) return {};
  std::vector<int> candidates = by_ending_.at(*longest);
  std::erase_if(candidates, [&](int photo) { return Contradicts(path, photos_[photo]); });
  return candidates;
}

std::optional<int> PhotoLookup::Find(const std::string& written) const {
  const std::vector<int> candidates = Candidates(written);
  if (candidates.size() > 1)
    throw Error("several photos are named '{}'; give the folder too", written);
  return candidates.empty() ? std::nullopt : std::optional(candidates[0]);
}

}  // namespace pomona
