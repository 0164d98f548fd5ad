#pragma once

#include <string>
#include <vector>

#include "core/scratch_file.h"
#include "core/thread_pool.h"
#include "dataset/dataset.h"
#include "image/image.h"

namespace pomona {

// A split's photos at the size a network trains on. As many as fit in `cache_bytes` stay in memory.
// The others wait in a scratch file or, if the disk is short too, are decoded again at each use.
// Safe to read from several threads.
class PhotoStore {
 public:
  // Decodes every photo once, so that a broken one shows now and not hours into training.
  PhotoStore(const std::vector<Sample>& samples, int long_side, size_t cache_bytes,
             ThreadPool& pool);

  int Count() const { return static_cast<int>(entries_.size()); }
  int64_t LabelCount() const;
  int MedianFileSide() const;  // the long side, before resizing
  size_t CachedBytes() const { return cached_bytes_; }
  // A message for each photo that could not be read, and was left out.
  const std::vector<std::string>& Failures() const { return failures_; }

  // Shares the cache's pixels: do not draw on it.
  Image Photo(int index) const;
  cv::Size Size(int index) const { return entries_[index].size; }
  // In the pixels of Photo(index).
  const std::vector<Label>& Labels(int index) const { return entries_[index].labels; }

 private:
  struct Entry {
    fs::path path;
    std::vector<Label> labels;
    cv::Size size;
    int file_side = 0;
    Image cached;
    std::optional<int64_t> scratch_offset;
  };

  int long_side_;
  size_t cached_bytes_ = 0;
  std::unique_ptr<ScratchFile> scratch_ = std::make_unique<ScratchFile>();
  std::vector<Entry> entries_;
  std::vector<std::string> failures_;
};

// From fractions of the photo's sides to pixels.
std::vector<Label> LabelsInPixels(std::vector<Label> labels, cv::Size2f photo);

}  // namespace pomona
