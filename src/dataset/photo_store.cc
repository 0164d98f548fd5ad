#include "dataset/photo_store.h"

#include <mutex>

#include "core/error.h"
#include "image/image_file.h"
#include "image/letterbox.h"

namespace pomona {

PhotoStore::PhotoStore(const std::vector<Sample>& samples, int long_side, size_t cache_bytes,
                       ThreadPool& pool)
    : long_side_(long_side), entries_(samples.size()), failures_(samples.size()) {
  std::mutex budget_mutex;
  pool.ParallelFor(Count(), [&](int index, int /*thread*/) {
    try {
      const Sample& sample = samples[index];
      const Image photo = ResizeLongSide(ReadImage(sample.image), long_side);
      entries_[index] = {sample.image, LabelsInPixels(sample.labels, photo.size()), {}};
      const size_t bytes = photo.total() * photo.elemSize();
      const std::scoped_lock lock(budget_mutex);
      if (cached_bytes_ + bytes > cache_bytes) return;
      cached_bytes_ += bytes;
      entries_[index].cached = photo;
    } catch (const Error& error) {
      failures_[index] = error.what();
    }
  });
  std::erase_if(entries_, [](const Entry& entry) { return entry.path.empty(); });
  std::erase(failures_, "");
}

Image PhotoStore::Photo(int index) const {
  const Entry& entry = entries_[index];
  return entry.cached.empty() ? ResizeLongSide(ReadImage(entry.path), long_side_) : entry.cached;
}

std::vector<Label> LabelsInPixels(std::vector<Label> labels, cv::Size2f photo) {
  for (Label& label : labels) label.box = label.box.Scaled(photo.width, photo.height);
  return labels;
}

}  // namespace pomona
