#include "dataset/coco_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "dataset/folder_names.h"

namespace pomona {
namespace {

std::string SplitOfFile(const fs::path& file, const fs::path& root) {
  const std::string named = SplitInFileName(file);
  return named.empty() ? SplitOfFolder(file.parent_path().lexically_relative(root)) : named;
}

// `file_name` is relative to a folder that COCO does not record, or to one on another machine.
// Among namesakes, the COCO file's own name and place decide.
std::vector<fs::path> BestFitting(const PhotoLookup& photos, const fs::path& file_name,
                                  const fs::path& coco_file, const fs::path& root) {
  const std::string split = SplitOfFile(coco_file, root);
  std::vector<fs::path> fitting;
  for (const int photo : photos.Candidates(file_name)) {
    // A photo that is gone must not leave its boxes to its namesake in another split.
    const std::string lies_in = SplitOfFolder(photos[photo].parent_path().lexically_relative(root));
    if (split.empty() || lies_in.empty() || lies_in == split ||
        lies_in == SplitOfFolder(file_name.parent_path()))
      fitting.push_back(photos[photo]);
  }
  if (fitting.size() < 2) return fitting;
  const auto fit = [&](const fs::path& photo) {
    return std::tuple(coco_file.stem().string().ends_with(photo.parent_path().filename().string()),
                      CommonFolder(photo, coco_file).string().size(),
                      -std::distance(photo.begin(), photo.end()));
  };
  const auto best = fit(std::ranges::max(fitting, {}, fit));
  std::erase_if(fitting, [&](const fs::path& photo) { return fit(photo) != best; });
  return fitting;
}

}  // namespace

std::vector<fs::path> CocoIndex::Add(const fs::path& file,
                                     const std::function<const PhotoLookup&()>& photos,
                                     const fs::path& root) {
  if (files_.contains(file)) return files_[file].photos;
  CocoFile coco = ReadCoco(file);
  File& known = files_[file] = {.categories = coco.categories};

  const std::string split = SplitOfFile(file, root);
  for (auto& [file_name, annotation] : coco.photos) {
    const std::vector<fs::path> fitting = BestFitting(photos(), file_name, file, root);
    if (fitting.empty()) {
      coco.problems.push_back({Fault::kOrphan, file, annotation.line,
                               fmt::format("'{}' is not there", file_name.string())});
    } else if (fitting.size() > 1) {
      coco.problems.push_back(
          {Fault::kBadLabel, file, annotation.line,
           fmt::format("'{}' could be {} or {}; give its folder too", file_name.string(),
                       fitting[0].string(), fitting[1].string())});
    } else {
      known.photos.push_back(fitting[0]);
      by_photo_[fitting[0]].push_back(std::move(annotation));
    }
  }
  for (Problem& problem : coco.problems) {
    problem.split = split;
    problems_.push_back(std::move(problem));
  }
  return known.photos;
}

std::vector<Annotation> CocoIndex::AnnotationsOf(const fs::path& photo) const {
  const auto found = by_photo_.find(photo);
  return found == by_photo_.end() ? std::vector<Annotation>{} : found->second;
}

std::vector<std::string> CocoIndex::ClassNames() const {
  std::vector<std::string> names;
  for (const auto& [path, file] : files_) {
    for (const auto& [id, name] : file.categories) {
      if (!std::ranges::contains(names, name)) names.push_back(name);
    }
  }
  return names;
}

}  // namespace pomona
