#include "dataset/label_files.h"

#include <fmt/format.h>

#include "core/text.h"
#include "dataset/folder_names.h"

namespace pomona {
namespace {

bool IsClassList(const fs::path& file) {
  const std::string name = LowerCase(file.filename());
  return name == "classes.txt" || name == "labels.txt" || name.ends_with(".names");
}

bool CouldHoldLabels(const fs::path& file) {
  const std::string extension = LowerCaseExtension(file);
  return extension == ".txt" || extension == ".xml" || extension == ".json";
}

// Lists, notes and COCO files are named after no photo either.
bool IsOrphan(const fs::path& file) {
  if (LowerCaseExtension(file) != ".txt") {
    if (fs::file_size(file) > 64 * kMebibyte) return false;
    const Annotation annotation = ReadAnnotation(file);
    return !annotation.is_foreign && annotation.problems.empty();
  }
  return SplitNamed(file.stem()).empty() && !LowerCase(file.stem()).starts_with("readme");
}

class LabelFolderFinder {
 public:
  explicit LabelFolderFinder(fs::path root) : root_(std::move(root)) {}

  // The likeliest first.
  std::vector<fs::path> For(const fs::path& photo_folder) {
    std::vector<fs::path> folders;
    // YOLO's rule, widened: a folder of photos has a twin for their labels.
    for (fs::path above = photo_folder; above.has_relative_path(); above = above.parent_path()) {
      const bool is_inside =
          above == photo_folder && above != root_ && CommonFolder(above, root_) == root_;
      if (!IsPhotoFolderName(above.filename()) && !is_inside) continue;
      for (const fs::path& twin : LabelFoldersIn(above.parent_path())) {
        const fs::path mirrored = FolderPath(twin / photo_folder.lexically_relative(above));
        if (fs::is_directory(mirrored)) {
          folders.push_back(mirrored);
        } else if (above == photo_folder.parent_path() &&
                   !SplitNamed(photo_folder.filename()).empty()) {
          folders.push_back(twin);  // the photos were split, and their labels were not
        }
      }
    }
    folders.push_back(photo_folder);
    std::ranges::copy(LabelFoldersIn(photo_folder), std::back_inserter(folders));
    return folders;
  }

 private:
  const std::vector<fs::path>& LabelFoldersIn(const fs::path& parent) {
    const auto [known, is_new] = children_.try_emplace(parent);
    if (is_new) {
      for (const fs::path& entry : ListFolder(parent)) {
        if (IsLabelFolderName(entry.filename()) && fs::is_directory(entry))
          known->second.push_back(entry);
      }
      std::ranges::stable_partition(
          known->second, [](const fs::path& folder) { return folder.filename() == "labels"; });
    }
    return known->second;
  }

  fs::path root_;
  std::map<fs::path, std::vector<fs::path>> children_;
};

}  // namespace

LabelFiles::LabelFiles(const Layout& layout) {
  LabelFolderFinder finder(layout.root);
  for (const Layout::Part& part : layout.parts) {
    std::unordered_map<std::string, std::vector<Folder*>> by_photo_folder;
    for (const fs::path& photo : part.photos) {
      if (by_photo_.contains(photo)) continue;  // it is in two splits
      const auto [folders, is_new] = by_photo_folder.try_emplace(photo.parent_path());
      if (is_new) {
        for (const fs::path& folder : finder.For(photo.parent_path()))
          folders->second.push_back(&Open(folder, part));
      }
      for (Folder* folder : folders->second) Claim(*folder, photo, part.split);
    }
  }
  for (const auto& [path, folder] : folders_) {
    std::set<fs::path> orphans;
    for (const auto& [stem, files] : folder.by_stem) {
      for (const File& file : files) {
        if (folder.whole && file.photo.empty() && IsOrphan(file.path)) orphans.insert(file.path);
      }
    }
    for (const fs::path& file : orphans) {
      problems_.push_back({Fault::kOrphan, file, 0,
                           fmt::format("no photo is named '{}'", file.stem().string()),
                           folder.split});
    }
  }
  for (const fs::path& folder : {layout.root / "labels", layout.root}) {
    if (!class_lists_.empty()) break;
    std::ranges::copy_if(ListFolder(folder), std::inserter(class_lists_, class_lists_.end()),
                         IsClassList);
  }
}

LabelFiles::Folder& LabelFiles::Open(const fs::path& folder, const Layout::Part& part) {
  const auto [known, is_new] = folders_.try_emplace(folder, Folder{part.split});
  known->second.whole &= part.whole_folders;
  if (!is_new) return known->second;
  for (const fs::path& file : ListFolder(folder)) {
    if (IsClassList(file)) {
      class_lists_.insert(file);
    } else if (CouldHoldLabels(file)) {
      known->second.by_stem[file.stem()].push_back({file});
    }
  }
  return known->second;
}

void LabelFiles::Claim(Folder& folder, const fs::path& photo, const std::string& split) {
  std::set<std::string> kinds;
  // a.png.txt, as `detect` writes it beside a.jpg's a.txt, goes first.
  for (const fs::path& name : {photo.filename(), photo.stem()}) {
    const auto files = folder.by_stem.find(name);
    if (files == folder.by_stem.end()) continue;
    for (File& file : files->second) {
      if (!kinds.insert(LowerCaseExtension(file.path)).second || file.photo == photo) continue;
      by_photo_[photo].push_back(file.path);
      if (file.photo.empty()) {
        file.photo = photo;
        continue;
      }
      const bool may_be_one_picture = file.photo.parent_path() == photo.parent_path();
      problems_.push_back(
          {may_be_one_picture ? Fault::kSharedLabelFile : Fault::kBadLabel, file.path, 0,
           fmt::format("its name fits both {} and {}", file.photo.string(), photo.string()),
           split});
    }
  }
}

std::vector<fs::path> LabelFiles::Of(const fs::path& photo) const {
  const auto found = by_photo_.find(photo);
  return found == by_photo_.end() ? std::vector<fs::path>{} : found->second;
}

fs::path UsualLabelFile(const fs::path& photo) {
  const fs::path beside = fs::path(photo).replace_extension(".txt");
  for (fs::path above = photo.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (above.filename() == "images")
      return above.parent_path() / "labels" / beside.lexically_relative(above);
  }
  return beside;
}

}  // namespace pomona
