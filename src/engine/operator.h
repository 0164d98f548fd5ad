#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "core/arithmetic.h"
#include "core/thread_pool.h"
#include "engine/aligned_floats.h"
#include "engine/byte_range.h"
#include "engine/kernels.h"
#include "model/graph.h"

namespace pomona {

// The changing state that operators work with. Operators themselves never change.
struct Workspace {
  struct Scratch {
    AlignedFloats floats;
    std::vector<const float*> pointers;
  };

  Workspace(const Kernels& chosen, int threads)
      : kernels(chosen), pool(threads), scratch(pool.Size()) {}

  // Runs task(first, count, thread) over `total` items in blocks of `block`.
  template <typename Task>
  void ForBlocks(int total, int block, const Task& task) {
    pool.ParallelFor(DivideUp(total, block), [&](int index, int thread) {
      task(index * block, std::min(block, total - index * block), thread);
    });
  }

  Kernels kernels;
  ThreadPool pool;
  std::vector<Scratch> scratch;  // one for each thread
};

// Pixels in a block of light work: enough that handing it to a thread costs little beside it.
inline int LightBlock(const Shape& map) { return std::max(1, 16384 / std::max(map.channels, 16)); }

// Computes one step. A convolution's second input, if it has one, is a residual to add.
using Operator =
    std::function<void(std::span<const FeatureMap> inputs, const FeatureMap& out, Workspace& work)>;

// A copy with zeros up to a whole number of vectors.
inline std::vector<float> Padded(std::vector<float> values, const Kernels& kernels) {
  values.resize(RoundUp<size_t>(values.size(), kernels.lanes));
  return values;
}

}  // namespace pomona
