#include "train/torch/parallel.h"

#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>

namespace pomona {

// at::parallel_for is a template, and would have to be compiled against LibTorch's very OpenMP
// runtime. An iterator over the indices reaches the same threads from inside the library.
void TorchParallelFor(int64_t count, const std::function<void(int64_t index)>& task) {
  const at::Tensor indices = at::arange(count, at::kLong);
  at::TensorIteratorConfig().add_const_input(indices).build().for_each(
      [&](char** data, const int64_t* strides, int64_t columns, int64_t rows) {
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t column = 0; column < columns; ++column)
            task(*reinterpret_cast<int64_t*>(data[0] + column * strides[0] + row * strides[1]));
        }
      },
      /*grain_size=*/1);
}

}  // namespace pomona
