#include "core/scratch_file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/last_error.h"

namespace pomona {

ScratchFile::ScratchFile() {
  const char* folder = std::getenv("TMPDIR");
  // Not /tmp, which often lies in memory.
  descriptor_ = open(folder != nullptr ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  struct statvfs disk{};
  if (fstatvfs(descriptor_, &disk) == 0)
    capacity_ = static_cast<int64_t>(disk.f_bavail * disk.f_frsize / 2);
}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::optional<int64_t> ScratchFile::Append(std::span<const uint8_t> bytes) {
  const int64_t offset = size_.fetch_add(std::ssize(bytes));
  const bool written = offset + std::ssize(bytes) <= capacity_ &&
                       pwrite(descriptor_, bytes.data(), bytes.size(), offset) == std::ssize(bytes);
  return written ? std::optional(offset) : std::nullopt;
}

void ScratchFile::Read(int64_t offset, std::span<uint8_t> bytes) const {
  if (pread(descriptor_, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) {
    throw Error("cannot read the scratch file: {}", LastSystemError());
  }
}

}  // namespace pomona
