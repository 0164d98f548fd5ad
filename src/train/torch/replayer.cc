#include "train/torch/replayer.h"

namespace pomona {

Replayer::Tensors Replayer::Run(const Tensors& on_host) {
  constexpr size_t kMaxRecordings = 64;  // photos of every aspect make 39 shapes at 640 pixels
  std::vector<int64_t> sizes;
  for (const at::Tensor& input : on_host) sizes.append_range(input.sizes());
  if (const auto found = recordings_.find(sizes); found != recordings_.end()) {
    const Recording& recording = found->second;
    for (size_t index = 0; index < on_host.size(); ++index)
      recording.inputs[index].copy_(on_host[index]);
    recording.replay();
    return recording.outputs;
  }

  const bool record = recorder_ && recordings_.size() < kMaxRecordings;
  Tensors inputs;
  for (const at::Tensor& input : on_host)
    inputs.push_back(input.to(device_, /*non_blocking=*/false, /*copy=*/record));
  // This first, real call also lets the libraries set themselves up, which a recording forbids.
  Tensors outputs = function_(inputs);
  if (record) {
    Recording& recording = recordings_[sizes] = {std::move(inputs)};
    recording.replay =
        recorder_([this, &recording] { recording.outputs = function_(recording.inputs); });
  }
  return outputs;
}

}  // namespace pomona
