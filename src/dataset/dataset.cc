#include "dataset/dataset.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "dataset/data_yaml.h"
#include "dataset/yolo_labels.h"
#include "image/image_file.h"

namespace pomona {
namespace {

constexpr uintmax_t kMaxTextBytes = 64 * kMebibyte;
constexpr size_t kMaxListed = 10;

std::string Listed(const std::vector<std::string>& lines) {
  const size_t shown = std::min(lines.size(), kMaxListed);
  std::string text = fmt::format("\n  {}", fmt::join(std::span(lines).first(shown), "\n  "));
  if (shown < lines.size()) text += fmt::format("\n  and {} more", lines.size() - shown);
  return text;
}

std::vector<std::string> ReadTrimmedLines(const fs::path& file) {
  const std::string text = ReadText(file, kMaxTextBytes);
  std::vector<std::string> lines;
  for (const std::string_view line : SplitLines(text)) {
    const size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    lines.emplace_back(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
  }
  return lines;
}

std::vector<fs::path> ListImages(const DataYaml& data) {
  std::set<fs::path> images;
  for (const fs::path& source : data.sources) {
    if (fs::is_directory(source)) {
      for (const fs::path& image : FindImages(source)) images.insert(image);
    } else if (LowerCaseExtension(source) == ".txt") {
      for (const std::string& line : ReadTrimmedLines(source)) {
        const fs::path from_list = source.parent_path() / PortablePath(line);
        const fs::path from_root = data.root / PortablePath(line);
        images.insert((fs::exists(from_list) ? from_list : from_root).lexically_normal());
      }
    } else {
      images.insert(source);
    }
  }
  return {images.begin(), images.end()};
}

// YOLO's rule: the last `images` in the path becomes `labels`.
fs::path LabelFolderFor(const fs::path& image_folder) {
  for (fs::path above = image_folder; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "images") {
      return above.parent_path() / "labels" / image_folder.lexically_relative(above) / "";
    }
  }
  return image_folder;
}

// The text files in every folder where one of the images could have its labels.
class LabelFiles {
 public:
  explicit LabelFiles(const std::vector<fs::path>& images) {
    std::set<fs::path> folders;
    for (const fs::path& image : images) folders.insert(image.parent_path());
    for (const fs::path& folder : folders) {
      AddFolder(LabelFolderFor(folder).lexically_normal(), folder);
      AddFolder(folder, folder);
    }
  }

  // Null if the image has no label file.
  const fs::path* Claim(const fs::path& image) {
    const auto found = by_image_stem_.find(image.parent_path() / image.stem());
    if (found == by_image_stem_.end()) return nullptr;
    found->second.claimed = true;
    return &found->second.path;
  }

  std::vector<std::string> Unclaimed() const {
    std::vector<std::string> unclaimed;
    for (const auto& [stem, file] : by_image_stem_) {
      if (!file.claimed) unclaimed.push_back(file.path.string());
    }
    return unclaimed;
  }

  const fs::path& ClassList() const { return class_list_; }

 private:
  struct File {
    fs::path path;
    bool claimed = false;
  };

  void AddFolder(const fs::path& label_folder, const fs::path& image_folder) {
    if (!fs::is_directory(label_folder)) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(label_folder)) {
      const fs::path& file = entry.path();
      if (LowerCaseExtension(file) != ".txt" || file.filename().string().starts_with('.')) continue;
      if (file.stem() == "classes" || file.stem() == "labels") {
        class_list_ = file;
      } else {
        by_image_stem_.try_emplace(image_folder / file.stem(), File{file});
      }
    }
  }

  std::map<fs::path, File> by_image_stem_;
  fs::path class_list_;
};

void SettleClassNames(const fs::path& data_yaml, const fs::path& class_list, Split& split) {
  const std::vector<std::string> listed =
      class_list.empty() ? std::vector<std::string>{} : ReadTrimmedLines(class_list);
  if (split.class_names.empty()) split.class_names = listed;
  if (split.class_names.empty()) {
    throw Error("{}: no class names; add a line such as 'names: [unripe, ripe]'",
                data_yaml.string());
  }
  if (!listed.empty() && listed != split.class_names) {
    split.warnings.push_back(fmt::format("{} names other classes than {}, which is followed",
                                         class_list.string(), data_yaml.string()));
  }
}

void ReportRepairs(const LabelRepairs& repairs, const std::string& split_name, Split& split) {
  for (const auto& [count, remedy] : {std::pair(repairs.clipped, "clipped to the photo"),
                                      std::pair(repairs.empty, "of zero size left out"),
                                      std::pair(repairs.repeated, "given twice and used once")}) {
    if (count == 0) continue;
    split.warnings.push_back(
        fmt::format("{}: {} {}", split_name, Counted(count, "box", "boxes"), remedy));
  }
}

}  // namespace

Split LoadSplit(const fs::path& data_yaml, const std::string& split_name) {
  const DataYaml data = ReadDataYaml(data_yaml, split_name);
  const std::vector<fs::path> images = ListImages(data);
  if (images.empty()) throw Error("{}: '{}' has no photos", data_yaml.string(), split_name);
  LabelFiles label_files(images);
  Split split{.class_names = data.class_names};
  SettleClassNames(data_yaml, label_files.ClassList(), split);

  LabelRepairs repairs;
  std::vector<std::string> faults;
  std::vector<std::string> unlabelled;
  for (const fs::path& image : images) {
    Sample& sample = split.samples.emplace_back(Sample{.image = image});
    const fs::path* file = label_files.Claim(image);
    if (file == nullptr) {
      unlabelled.push_back(image.string());
      continue;
    }
    ParsedLabels parsed = ParseYoloLabels(ReadText(*file, kMaxTextBytes),
                                          static_cast<int>(split.class_names.size()), repairs);
    sample.labels = std::move(parsed.labels);
    for (const LabelFault& fault : parsed.faults) {
      faults.push_back(fmt::format("{}:{}: {}", file->string(), fault.line, fault.message));
    }
  }

  if (!faults.empty()) {
    throw Error("{} in '{}':{}", Counted(std::ssize(faults), "bad label"), split_name,
                Listed(faults));
  }
  if (unlabelled.size() == images.size()) {
    const fs::path expected = LabelFolderFor(images[0].parent_path()) / images[0].stem();
    throw Error("{}: no photo in '{}' has a label file; expected one such as {}.txt",
                data_yaml.string(), split_name, expected.lexically_normal().string());
  }
  ReportRepairs(repairs, split_name, split);
  if (!unlabelled.empty()) {
    split.warnings.push_back(fmt::format("{}: {} with no label file, taken to show no fruit:{}",
                                         split_name, Counted(std::ssize(unlabelled), "photo"),
                                         Listed(unlabelled)));
  }
  // A list file picks from folders that other splits share, so their labels are no orphans.
  const bool whole_folders = std::ranges::all_of(
      data.sources, [](const fs::path& path) { return fs::is_directory(path); });
  if (const auto orphans = label_files.Unclaimed(); whole_folders && !orphans.empty()) {
    split.warnings.push_back(fmt::format("{}: {} with no photo:{}", split_name,
                                         Counted(std::ssize(orphans), "label file"),
                                         Listed(orphans)));
  }
  return split;
}

}  // namespace pomona
