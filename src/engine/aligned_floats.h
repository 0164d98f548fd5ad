#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace pomona {

// Zeroed memory that starts on a cache line.
class AlignedFloats {
 public:
  AlignedFloats() = default;
  explicit AlignedFloats(size_t count) { AtLeast(count); }

  float* Data() const { return data_.get(); }
  // Growing discards the content.
  float* AtLeast(size_t count);

 private:
  std::unique_ptr<float, void (*)(void*)> data_{nullptr, std::free};
  size_t count_ = 0;
};

}  // namespace pomona
