#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

namespace pomona {

// A nameless file in $TMPDIR or /var/tmp, which vanishes with the object or the process. It takes
// at most half of the free space. Safe from several threads.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  // Where the bytes now lie, or nothing if there is no room.
  std::optional<int64_t> Append(std::span<const uint8_t> bytes);
  void Read(int64_t offset, std::span<uint8_t> bytes) const;

 private:
  int descriptor_;
  int64_t capacity_ = 0;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace pomona
