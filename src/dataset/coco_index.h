#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "dataset/label_formats.h"
#include "dataset/photo_lookup.h"

namespace pomona {

// The entries of a dataset's COCO files, by the photo that each is about.
class CocoIndex {
 public:
  // Returns the photos that the file lists. It is read only the first time. `photos` may have to
  // search a large folder, so it is not called for JSON of another kind.
  std::vector<fs::path> Add(const fs::path& file, const std::function<const PhotoLookup&()>& photos,
                            const fs::path& root);

  std::vector<Annotation> AnnotationsOf(const fs::path& photo) const;
  // By their numbers in one of the files.
  const std::map<int64_t, std::string>& Categories(const fs::path& file) const {
    return files_.at(file).categories;
  }
  // Of all the files, each name once.
  std::vector<std::string> ClassNames() const;
  const std::vector<Problem>& Problems() const { return problems_; }

 private:
  struct File {
    std::vector<fs::path> photos;
    std::map<int64_t, std::string> categories;
  };

  std::map<fs::path, File> files_;
  std::unordered_map<std::string, std::vector<Annotation>> by_photo_;
  std::vector<Problem> problems_;
};

}  // namespace pomona
