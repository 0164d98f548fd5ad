#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "interchange/pickle.h"
#include "model/tensor.h"

struct zip;

namespace pomona {

// A file from torch.save: a zip of one pickle and the storage of its tensors.
class TorchArchive {
 public:
  // `bytes` must outlive the archive.
  explicit TorchArchive(std::string_view bytes);

  const PickleValue& Root() const { return pickle_.Root(); }

  static Dimensions ShapeOf(const PickleValue& tensor);
  // A tensor or parameter of 16, 32 or 64-bit floats that must have `shape`.
  Tensor ReadTensor(const PickleValue& value, const Dimensions& shape) const;

 private:
  std::string ReadEntry(const std::string& name, uint64_t max_bytes) const;

  std::shared_ptr<zip> zip_;
  mutable uint64_t unpacked_bytes_ = 0;
  std::string folder_;
  std::string pickle_bytes_;
  Pickle pickle_;
};

}  // namespace pomona
