#include "video/photo_sequence.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "image/image_file.h"

namespace pomona {
namespace {

constexpr double kFramesASecond = 30;  // photos do not say

class PhotoSequence : public FrameSource {
 public:
  explicit PhotoSequence(const fs::path& folder) : photos_(FindImages(folder)) {
    if (photos_.empty()) throw Error("{}: no photos in this folder", folder.string());
    const auto is_beside_first = [&](const fs::path& photo) {
      return photo.parent_path() == photos_[0].parent_path();
    };
    if (!std::ranges::all_of(photos_, is_beside_first))
      throw Error("{}: its photos are in several folders; give one sequence", folder.string());
    std::ranges::sort(photos_, [](const fs::path& a, const fs::path& b) {
      return strverscmp(a.c_str(), b.c_str()) < 0;
    });
  }

  std::optional<Frame> Next() override {
    while (next_ < Length()) {
      const int64_t index = next_++;
      try {
        return Frame{{index, static_cast<double>(index) / kFramesASecond},
                     ReadImage(photos_[index])};
      } catch (const Error& error) {
        failures_.emplace_back(error.what());
      }
    }
    if (!failures_.empty()) throw Error("frames were skipped:{}", Listed(failures_));
    return {};
  }

  int64_t Length() const override { return std::ssize(photos_); }

 private:
  std::vector<fs::path> photos_;
  std::vector<std::string> failures_;
  int64_t next_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> OpenPhotoSequence(const fs::path& folder) {
  return std::make_unique<PhotoSequence>(folder);
}

}  // namespace pomona
