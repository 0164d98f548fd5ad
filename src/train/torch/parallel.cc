#include "train/torch/parallel.h"

#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>

namespace pomona {

// at::parallel_for is a template, and would have to be compiled against LibTorch's very OpenMP
// runtime. An iterator over the indices reaches the same threads from inside the library.
void TorchParallelFor(int64_t count, const std::function<void(int64_t index)>& task) {
  const at::Tensor indices = at::arange(count, at::kLong);
  at::TensorIteratorConfig().add_const_input(indices).build().for_each(
      [&](char** data, const int64_t* strides, int64_t length) {
        for (int64_t step = 0; step < length; ++step)
          task(*reinterpret_cast<const int64_t*>(data[0] + step * strides[0]));
      },
      /*grain_size=*/1);
}

}  // namespace pomona
