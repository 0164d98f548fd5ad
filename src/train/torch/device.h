#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string>

#include "train/torch/gpu.h"

namespace pomona {

struct Device {
  c10::Device where = c10::kCPU;
  const Gpus* gpus = nullptr;  // null on the CPU

  // `name` is auto, cpu, cuda or cuda:N. The first and third take GPU number `default_index`.
  static Device Open(const std::string& name, int default_index);

  bool HasBf16() const { return gpus != nullptr && gpus->Capability(where.index()) >= 80; }

  // Empty on the CPU, which has no launch costs to save.
  Recorder MakeRecorder() const {
    return gpus != nullptr ? gpus->MakeRecorder(where.index()) : Recorder();
  }
};

// While it lives, this thread's convolutions and matrix products run in `type`.
class Autocast {
 public:
  Autocast(c10::DeviceType device, c10::ScalarType type);
  ~Autocast();
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;

 private:
  c10::DeviceType device_;
};

}  // namespace pomona
