#include "dataset/layout.h"

#include <map>
#include <set>

#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "dataset/data_yaml.h"
#include "dataset/folder_names.h"
#include "image/image_file.h"

namespace pomona {
namespace {

using PhotosBySplit = std::map<std::string, std::set<fs::path>>;

std::vector<fs::path> FilesIn(const fs::path& folder,
                              std::initializer_list<std::string_view> extensions) {
  std::vector<fs::path> files;
  for (const fs::path& entry : ListFolder(folder)) {
    if (std::ranges::contains(extensions, LowerCaseExtension(entry))) files.push_back(entry);
  }
  return files;
}

fs::path DataYamlIn(const fs::path& folder) {
  for (const fs::path& file : FilesIn(folder, {".yaml", ".yml"})) {
    if (file.stem() == "data" || file.stem() == "dataset") return file;
  }
  std::vector<fs::path> others = FilesIn(folder, {".yaml", ".yml"});
  std::erase_if(others,
                [](const fs::path& file) { return !ReadFile(file, kMebibyte).contains("names"); });
  if (others.size() > 1)
    throw Error("{}: holds several YAML files; name the one to use", folder.string());
  return others.empty() ? fs::path() : others.front();
}

// VOC keeps masks, which are no photos, in SegmentationClass and SegmentationObject.
std::vector<fs::path> PhotosBelow(const fs::path& root) {
  std::vector<fs::path> photos = FindImages(root);
  std::erase_if(photos, [](const fs::path& photo) {
    return photo.parent_path().filename().string().starts_with("Segmentation");
  });
  return photos;
}

// VOC's trainval counts only where it has not been divided.
std::string SplitOfList(const fs::path& list) {
  const bool is_undivided =
      list.stem() == "trainval" && !fs::exists(list.parent_path() / "train.txt");
  return is_undivided ? "train" : SplitNamed(list.stem());
}

class LayoutFinder {
 public:
  explicit LayoutFinder(Layout& layout) : layout_(layout) {}

  void FollowYaml(const std::string& other_split) {
    const DataYaml yaml = ReadDataYaml(layout_.data_yaml, other_split);
    layout_.class_names = yaml.class_names;
    layout_.equalized = yaml.equalized;
    if (fs::is_directory(yaml.root)) layout_.root = FolderPath(yaml.root);
    for (const DataYaml::Entry& entry : yaml.entries) {
      for (const fs::path& source : entry.sources) Add(entry.split, source);
      if (entry.fault.empty() && !photos_[entry.split].empty()) continue;
      photos_.erase(entry.split);
      layout_.problems.push_back(
          {Fault::kMissingSplit, layout_.data_yaml, entry.line,
           entry.fault.empty() ? fmt::format("'{}' has no photos", entry.split) : entry.fault,
           entry.split});
    }
  }

  void Add(const std::string& split, const fs::path& source) {
    const std::string extension = LowerCaseExtension(source);
    const bool is_folder = fs::is_directory(source);
    if (!is_folder) chosen_by_files_.insert(split);
    const std::vector<fs::path> photos = is_folder              ? FindImages(source)
                                         : extension == ".txt"  ? PhotosInList(source)
                                         : extension == ".json" ? AddCoco(source)
                                                                : std::vector{source};
    photos_[split].insert_range(photos);
  }

  // With nothing else to go by: list files, then folders' names, then COCO files' names.
  void Explore() {
    FollowLists();
    const bool by_folders = !HasPhotos();
    std::set<fs::path>& rest = photos_[kAllPhotos];
    for (const fs::path& photo : AllPhotos()) {
      const std::string split = SplitOfFolder(photo.parent_path().lexically_relative(layout_.root));
      (by_folders && !split.empty() ? photos_[split] : rest).insert(photo);
    }
    if (by_folders && rest.size() == AllPhotos().size()) {
      for (const fs::path& file : CocoFiles()) {
        if (const std::string split = SplitInFileName(file); !split.empty()) Add(split, file);
      }
    }
    // What no split has taken stays visible, so that nothing is lost unseen.
    auto others = photos_.extract(kAllPhotos);
    for (const auto& [split, photos] : photos_) {
      for (const fs::path& photo : photos) others.mapped().erase(photo);
    }
    if (HasPhotos()) others.key() = kUnassigned;
    photos_.insert(std::move(others));
    for (const fs::path& folder : ListFolder(layout_.root)) {
      if (!fs::is_directory(folder) || !IsRunFolder(folder) || !fs::exists(folder / "data.yaml"))
        continue;
      layout_.problems.push_back({Fault::kPassedOver, folder, 0, "its photos are left out"});
    }
  }

  bool HasPhotos() const {
    return std::ranges::any_of(photos_, [](const auto& part) { return !part.second.empty(); });
  }

  void AddCocoLabels() {
    lookup_.reset();
    for (const fs::path& file : CocoFiles()) AddCoco(file);
  }

  void StoreParts() {
    const auto store = [&](const std::string& split) {
      auto part = photos_.extract(split);
      if (part.empty() || part.mapped().empty()) return;
      layout_.parts.push_back(
          {split, {part.mapped().begin(), part.mapped().end()}, !chosen_by_files_.contains(split)});
    };
    for (const char* split : {"train", "val", "test"}) store(split);
    while (!photos_.empty()) store(std::string(photos_.begin()->first));
  }

 private:
  const std::vector<fs::path>& AllPhotos() {
    if (!all_photos_) all_photos_ = PhotosBelow(layout_.root);
    return *all_photos_;
  }

  // Also of the photos that data.yaml has so far led to elsewhere.
  const PhotoLookup& Lookup() {
    if (!lookup_) {
      std::set<fs::path> known(AllPhotos().begin(), AllPhotos().end());
      for (const auto& [split, photos] : photos_) {
        std::ranges::copy_if(photos, std::inserter(known, known.end()), [&](const fs::path& photo) {
          return known.contains(photo) || fs::exists(photo);
        });
      }
      lookup_.emplace(std::vector(known.begin(), known.end()));
    }
    return *lookup_;
  }

  std::vector<fs::path> AddCoco(const fs::path& file) {
    return layout_.coco.Add(file, std::bind_front(&LayoutFinder::Lookup, this), layout_.root);
  }

  // A line is a path, perhaps one from where the list was made, or in VOC a bare name.
  std::vector<fs::path> PhotosInList(const fs::path& list) {
    std::vector<fs::path> photos;
    for (const std::string& line : ReadLines(list)) {
      fs::path photo = list.parent_path() / PortablePath(line);
      if (!fs::exists(photo)) photo = layout_.root / PortablePath(line);
      if (!fs::exists(photo)) {
        const std::vector<int> found = Lookup().Candidates(line);
        if (found.size() == 1) photo = Lookup()[found[0]];
      }
      photos.push_back(photo.lexically_normal());
    }
    return photos;
  }

  void FollowLists() {
    std::vector<fs::path> folders{layout_.root, layout_.root / "ImageSets" / "Main"};
    for (const fs::path& year : ListFolder(layout_.root))
      folders.push_back(year / "ImageSets" / "Main");  // VOCdevkit
    for (const fs::path& folder : folders) {
      for (const fs::path& list : FilesIn(folder, {".txt"})) {
        if (const std::string split = SplitOfList(list); !split.empty()) Add(split, list);
      }
      if (HasPhotos()) return;
    }
  }

  // JSON files at the top, among the photos or in label folders, that are named after no photo.
  std::vector<fs::path> CocoFiles() const {
    std::set<fs::path> folders{layout_.root};
    std::set<std::string> stems;
    for (const auto& [split, photos] : photos_) {
      for (const fs::path& photo : photos) {
        stems.insert({photo.stem(), photo.filename()});
        const fs::path folder = photo.parent_path();
        if (folders.insert(folder).second && IsPhotoFolderName(folder.filename()))
          folders.insert(folder.parent_path());
      }
    }
    for (const fs::path& folder : std::set(folders)) {
      for (const fs::path& entry : ListFolder(folder)) {
        if (IsLabelFolderName(entry.filename())) folders.insert(entry);
      }
    }
    std::vector<fs::path> files;
    for (const fs::path& folder : folders) {
      for (const fs::path& file : FilesIn(folder, {".json"})) {
        if (!stems.contains(file.stem())) files.push_back(file);
      }
    }
    return files;
  }

  Layout& layout_;
  PhotosBySplit photos_;
  std::set<std::string> chosen_by_files_;
  std::optional<std::vector<fs::path>> all_photos_;
  std::optional<PhotoLookup> lookup_;
};

}  // namespace

Layout FindLayout(const fs::path& data, const std::string& other_split) {
  const bool is_folder = fs::is_directory(data);
  Layout layout{.root = FolderPath(is_folder ? data : FullPath(data).parent_path())};
  LayoutFinder finder(layout);
  if (!is_folder && LowerCaseExtension(data) == ".json") {
    if (IsLabelFolderName(layout.root.filename())) layout.root = layout.root.parent_path();
    finder.Add(kAllPhotos, FullPath(data));
  } else {
    layout.data_yaml = is_folder ? DataYamlIn(data) : data;
    if (!layout.data_yaml.empty()) finder.FollowYaml(other_split);
    if (!finder.HasPhotos()) finder.Explore();
    finder.AddCocoLabels();
  }
  finder.StoreParts();
  return layout;
}

}  // namespace pomona
