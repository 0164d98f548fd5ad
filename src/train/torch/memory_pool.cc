#include "train/torch/memory_pool.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/arithmetic.h"
#include "core/memory.h"

namespace pomona {
namespace {

constexpr size_t kLeastPooled = size_t{256} << 10;
constexpr size_t kPage = 4096;

// One reserved range of addresses, handed out lowest first. Only the pages used take memory.
class Pool : public c10::Allocator {
 public:
  // Never destroyed, since tensors inside LibTorch may outlive any static object.
  static Pool& Get() {
    static Pool* const kPool = new Pool();
    return *kPool;
  }

  c10::DataPtr allocate(size_t bytes) override {
    void* data = bytes >= kLeastPooled ? Take(bytes) : nullptr;
    if (data == nullptr) data = c10::alloc_cpu(bytes);
    return {data, data, Free, c10::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return Free; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  Pool() : size_(AvailableMemory()) {
    void* range = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return;
    madvise(range, size_, MADV_HUGEPAGE);
    start_ = static_cast<char*>(range);
    free_[start_] = size_;
  }

  static void Free(void* data) {
    Pool& pool = Get();
    auto* block = static_cast<char*>(data);
    if (pool.start_ != nullptr && block >= pool.start_ && block < pool.start_ + pool.size_) {
      pool.GiveBack(block);
    } else {
      c10::free_cpu(data);
    }
  }

  void* Take(size_t bytes) {
    // Maps whose sizes are powers of two would otherwise all fall into the same cache sets.
    bytes = RoundUp(bytes, kPage) + kPage + 256;
    const std::scoped_lock lock(mutex_);
    const auto gap =
        std::ranges::find_if(free_, [&](const auto& entry) { return entry.second >= bytes; });
    if (gap == free_.end()) return nullptr;
    const auto [block, size] = *gap;
    free_.erase(gap);
    if (size > bytes) free_[block + bytes] = size - bytes;
    taken_[block] = bytes;
    return block;
  }

  void GiveBack(char* block) {
    const std::scoped_lock lock(mutex_);
    const auto gap = free_.insert(taken_.extract(block)).position;
    const auto join_with_next = [&](auto first) {
      const auto second = std::next(first);
      if (second == free_.end() || first->first + first->second != second->first) return;
      first->second += second->second;
      free_.erase(second);
    };
    join_with_next(gap);
    if (gap != free_.begin()) join_with_next(std::prev(gap));
  }

  size_t size_;
  char* start_ = nullptr;
  std::mutex mutex_;
  std::map<char*, size_t> free_;
  std::map<char*, size_t> taken_;
};

}  // namespace

void InstallMemoryPool() { c10::SetCPUAllocator(&Pool::Get(), /*priority=*/1); }

}  // namespace pomona
