#pragma once

#include <vector>

#include "engine/kernels.h"

namespace pomona {

// For each channel of a map of bytes: value = (byte - zero) * step.
struct ByteRange {
  std::vector<float> step;
  std::vector<float> zero;
};

// A ByteRange as the kernels take it. An empty range gives null Codings.
class CodingTable {
 public:
  static CodingTable FromBytes(const ByteRange& range) {
    CodingTable table;
    table.factor_ = range.step;
    for (size_t channel = 0; channel < range.step.size(); ++channel)
      table.shift_.push_back(-range.zero[channel] * range.step[channel]);
    return table;
  }
  static CodingTable ToBytes(const ByteRange& range) {
    CodingTable table;
    table.shift_ = range.zero;
    for (const float step : range.step) table.factor_.push_back(1 / step);
    return table;
  }

  Coding At(int channel) const {
    return factor_.empty() ? Coding{} : Coding{&factor_[channel], &shift_[channel]};
  }

 private:
  std::vector<float> factor_;
  std::vector<float> shift_;
};

}  // namespace pomona
