#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <vector>

#include "train/torch/device.h"

namespace pomona {

// Runs one function of tensors again and again. Launching its hundreds of kernels takes a GPU
// longer than running them, so there it is recorded once for each set of input shapes, and
// replayed. The function must therefore depend on nothing that changes but the content of tensors.
class Replayer {
 public:
  using Tensors = std::vector<at::Tensor>;
  using Function = std::function<Tensors(const Tensors& on_device)>;

  Replayer(c10::Device device, Recorder recorder, Function function)
      : device_(device), recorder_(std::move(recorder)), function_(std::move(function)) {}

  // The results are on the device, and valid until the next call.
  Tensors Run(const Tensors& on_host);

 private:
  struct Recording {
    Tensors inputs;
    Tensors outputs;
    std::function<void()> replay;
  };

  c10::Device device_;
  Recorder recorder_;
  Function function_;
  std::map<std::vector<int64_t>, Recording> recordings_;  // by the inputs' sizes, end to end
};

}  // namespace pomona
