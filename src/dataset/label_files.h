#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "dataset/layout.h"

namespace pomona {

// Pairs a dataset's photos with the files, one for each photo, that hold their labels.
class LabelFiles {
 public:
  explicit LabelFiles(const Layout& layout);

  std::vector<fs::path> Of(const fs::path& photo) const;
  // Files such as classes.txt.
  const std::set<fs::path>& ClassLists() const { return class_lists_; }
  // Files with no photo, or with two.
  const std::vector<Problem>& Problems() const { return problems_; }

 private:
  struct File {
    fs::path path;
    fs::path photo;  // the first that claimed it
  };
  struct Folder {
    std::string split;
    bool whole = true;  // whether all its photos are in the dataset
    std::unordered_map<std::string, std::vector<File>> by_stem;
  };

  Folder& Open(const fs::path& folder, const Layout::Part& part);
  void Claim(Folder& folder, const fs::path& photo, const std::string& split);

  std::map<fs::path, Folder> folders_;
  std::unordered_map<std::string, std::vector<fs::path>> by_photo_;
  std::set<fs::path> class_lists_;
  std::vector<Problem> problems_;
};

// Where YOLO would look for a photo's labels.
fs::path UsualLabelFile(const fs::path& photo);

}  // namespace pomona
