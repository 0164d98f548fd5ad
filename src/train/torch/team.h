#pragma once

#include <ATen/core/Tensor.h>

#include "train/module.h"
#include "train/torch/device.h"

namespace pomona {

// The processes that train together, as torchrun describes them in the environment. Without it
// there is one, and every call here does nothing. A call throws if another rank has died.
class Team {
 public:
  Team();
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  const Rank& Place() const { return rank_; }

  // Tensors on this device then go through NCCL, if it is a GPU. All others go through Gloo.
  void Attach(const Device& device);

  void Sum(const at::Tensor& tensor);
  // Each replaces the value by the leader's.
  void Broadcast(std::string& bytes);
  void Broadcast(double& value);

 private:
  struct Links;

  void Broadcast(const at::Tensor& tensor);

  Rank rank_;
  std::unique_ptr<Links> links_;
};

}  // namespace pomona
