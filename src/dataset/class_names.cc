#include "dataset/class_names.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "dataset/data_yaml.h"

namespace pomona {
namespace {

// More than a model can have: a first column that holds something else must not name them all.
constexpr int kMaxNumberedClasses = 1000;

std::vector<std::string> ReadClassList(const fs::path& file) {
  std::vector<std::string> names = ReadLines(file);
  // LabelMe's list starts with two that are no classes. In YOLO's, every line has its number.
  if (!names.empty() && names.front() == "__ignore__" && file.stem() == "labels") {
    names.erase(names.begin());
    std::erase(names, "_background_");
  }
  return names;
}

}  // namespace

std::vector<std::string> DeclaredClassNames(const Layout& layout,
                                            const std::set<fs::path>& class_lists,
                                            std::vector<Problem>& problems) {
  std::vector<std::string> names = layout.class_names;
  fs::path source = layout.data_yaml;
  for (const fs::path& file : class_lists) {
    const std::vector<std::string> listed = ReadClassList(file);
    const auto [own, other] = std::ranges::mismatch(listed, names);
    if (!layout.class_names.empty()) {
      if (listed.empty() || listed == names) continue;
      problems.push_back(
          {Fault::kClassNames, file, 0,
           fmt::format("names other classes than {}, which is followed", source.string())});
    } else if (other == names.end()) {  // LabelImg adds to the list as it meets new classes
      names = listed;
      source = file;
    } else if (own != listed.end()) {
      problems.push_back({Fault::kBadLabel, file, 0,
                          fmt::format("class {} is '{}' here, but '{}' in {}", own - listed.begin(),
                                      *own, *other, source.string())});
    }
  }
  if (std::set(names.begin(), names.end()).size() < names.size()) {
    problems.push_back({Fault::kBadLabel, source, 0, "two classes have the same name"});
  }
  return names;
}

std::vector<std::string> ClassNamesInUse(const Layout& layout,
                                         std::span<const Annotation* const> annotations,
                                         std::vector<Problem>& problems) {
  std::vector<std::string> names = layout.coco.ClassNames();
  std::set<std::string> others;
  int numbered = 0;
  const Annotation* first_numbered = nullptr;
  for (const Annotation* annotation : annotations) {
    for (const WrittenBox& box : annotation->boxes) {
      if (!box.class_name.empty()) {
        others.insert(box.class_name);
      } else {
        numbered = std::clamp(box.class_id + 1, numbered, kMaxNumberedClasses);
        if (first_numbered == nullptr) first_numbered = annotation;
      }
    }
  }
  for (const std::string& name : names) others.erase(name);
  names.append_range(others);
  if (first_numbered == nullptr || names.size() == 1) return names;

  if (!names.empty()) {
    problems.push_back(
        {Fault::kBadLabel, first_numbered->file, 0,
         fmt::format("it numbers its classes, but other files name theirs ({}); list the names in "
                     "their order in classes.txt or data.yaml",
                     fmt::join(names, ", "))});
    return names;
  }
  if (!layout.data_yaml.empty()) {
    throw Error("{}: no class names; add a line such as 'names: [unripe, ripe]'",
                layout.data_yaml.string());
  }
  for (int id = 0; id < numbered; ++id) names.push_back(fmt::format("class{}", id));
  problems.push_back({Fault::kClassNames, layout.root, 0,
                      "nothing names the classes, so they are called class0 and so on"});
  return names;
}

}  // namespace pomona
