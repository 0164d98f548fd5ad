#include "engine/aligned_floats.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "core/arithmetic.h"

namespace pomona {

float* AlignedFloats::AtLeast(size_t count) {
  if (count <= count_) return Data();
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  // Feature maps span far more 4 KiB pages than the address cache holds.
  const size_t alignment = count * sizeof(float) >= kHugePage ? kHugePage : kCacheLine;
  const size_t bytes = RoundUp(count * sizeof(float), alignment);
  count_ = 0;
  data_.reset(static_cast<float*>(std::aligned_alloc(alignment, bytes)));
  if (!data_) throw std::bad_alloc();
  // The rest of a last, partial huge page is never touched, and so takes no memory.
  if (alignment == kHugePage)
    madvise(Data(), count * sizeof(float) / kHugePage * kHugePage, MADV_HUGEPAGE);
  std::memset(Data(), 0, count * sizeof(float));
  count_ = count;
  return Data();
}

}  // namespace pomona
