#include "core/memory.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

namespace pomona {
namespace {

// The number after the word `key`, or for an empty key the first word, if that is a number.
std::optional<uint64_t> NumberIn(const char* path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

uint64_t AvailableMemory() {
  const uint64_t on_machine = NumberIn("/proc/meminfo", "MemAvailable:").value_or(0) * 1024;
  const std::optional<uint64_t> limit = NumberIn("/sys/fs/cgroup/memory.max");
  if (!limit) return on_machine;
  const uint64_t used = NumberIn("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
  return std::min(on_machine, *limit - std::min(used, *limit));
}

}  // namespace pomona
