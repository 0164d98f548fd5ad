#include "dataset/folder_names.h"

#include "core/text.h"

namespace pomona {
namespace {

bool IsOneOf(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, LowerCase(name));
}

}  // namespace

bool IsPhotoFolderName(const fs::path& name) {
  return IsOneOf(name, {"images", "image", "jpegimages", "img", "imgs", "photos"});
}

bool IsLabelFolderName(const fs::path& name) {
  return IsOneOf(name, {"labels", "label", "annotations", "annotation", "yolo", "voc", "xml",
                        "xmls", "labelme", "json", "jsons", "coco"});
}

std::string SplitNamed(const std::string& name) {
  const std::string word = name.substr(0, name.find_last_not_of("0123456789") + 1);
  // Digits are a year, as in COCO's folders. test1 and test2 are more likely two field trials.
  if (word.size() != name.size() && word.size() + 4 != name.size()) return {};
  if (IsOneOf(word, {"train", "training"})) return "train";
  if (IsOneOf(word, {"val", "valid", "validation"})) return "val";
  return IsOneOf(word, {"test", "testing"}) ? "test" : "";
}

std::string SplitOfFolder(const fs::path& relative) {
  for (const fs::path& folder : relative) {
    if (std::string split = SplitNamed(folder); !split.empty()) return split;
  }
  return {};
}

std::string SplitInFileName(const fs::path& file) {
  const std::string stem = file.stem();
  for (const std::string_view word : SplitWords(stem, "_-. ")) {
    if (std::string split = SplitNamed(std::string(word)); !split.empty()) return split;
  }
  return {};
}

}  // namespace pomona
