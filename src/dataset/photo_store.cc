#include "dataset/photo_store.h"

#include <mutex>

#include "core/arithmetic.h"
#include "core/error.h"
#include "image/image_file.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

std::span<uint8_t> BytesOf(const Image& photo) {
  return {photo.data, photo.total() * photo.elemSize()};
}

}  // namespace

PhotoStore::PhotoStore(const std::vector<Sample>& samples, int long_side, size_t cache_bytes,
                       ThreadPool& pool)
    : long_side_(long_side), entries_(samples.size()), failures_(samples.size()) {
  std::mutex budget_mutex;
  const auto claim_memory = [&](size_t bytes) {
    const std::scoped_lock lock(budget_mutex);
    if (cached_bytes_ + bytes > cache_bytes) return false;
    cached_bytes_ += bytes;
    return true;
  };
  pool.ParallelFor(Count(), [&](int index, int /*thread*/) {
    try {
      const Sample& sample = samples[index];
      const auto file = ReadPhoto(sample.image, long_side);
      const Image photo = ResizeLongSide(file.pixels, long_side);
      Entry& entry = entries_[index];
      entry = {sample.image, LabelsInPixels(sample.labels, photo.size()), photo.size(),
               std::max(file.size.width, file.size.height)};
      if (claim_memory(BytesOf(photo).size())) {
        entry.cached = photo;
      } else {
        entry.scratch_offset = scratch_->Append(BytesOf(photo));
      }
    } catch (const Error& error) {
      failures_[index] = error.what();
    }
  });
  std::erase_if(entries_, [](const Entry& entry) { return entry.path.empty(); });
  std::erase(failures_, "");
}

Image PhotoStore::Photo(int index) const {
  const Entry& entry = entries_[index];
  if (!entry.cached.empty()) return entry.cached;
  if (!entry.scratch_offset)
    return ResizeLongSide(ReadPhoto(entry.path, long_side_).pixels, long_side_);
  Image photo(entry.size);
  scratch_->Read(*entry.scratch_offset, BytesOf(photo));
  return photo;
}

int PhotoStore::MedianFileSide() const {
  std::vector<double> sides(entries_.size());
  std::ranges::transform(entries_, sides.begin(), &Entry::file_side);
  return sides.empty() ? 0 : RoundToInt(Median(sides));
}

int64_t PhotoStore::LabelCount() const {
  int64_t count = 0;
  for (const Entry& entry : entries_) count += std::ssize(entry.labels);
  return count;
}

std::vector<Label> LabelsInPixels(std::vector<Label> labels, cv::Size2f photo) {
  for (Label& label : labels) label.box = label.box.Scaled(photo.width, photo.height);
  return labels;
}

}  // namespace pomona
