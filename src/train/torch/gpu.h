#pragma once

#include <c10/util/intrusive_ptr.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace pomona {

// Records device work without doing it, and returns what does it, any number of times, on the same
// memory. One Recorder's recordings share their scratch memory: read results before the next runs.
using Recorder = std::function<std::function<void()>(const std::function<void()>& work)>;

// The few things that need CUDA's own headers and libraries. They are a module of their own, so
// that training on a CPU needs neither.
class Gpus {
 public:
  virtual ~Gpus() = default;

  virtual int Count() const = 0;
  // Makes it the calling thread's device.
  virtual void Select(int index) const = 0;
  virtual std::string Name(int index) const = 0;
  virtual uint64_t FreeBytes(int index) const = 0;
  // CUDA's compute capability, times ten.
  virtual int Capability(int index) const = 0;
  virtual Recorder MakeRecorder(int index) const = 0;
  virtual c10::intrusive_ptr<c10d::Backend> MakeNccl(const c10::intrusive_ptr<c10d::Store>& store,
                                                     int rank, int ranks,
                                                     std::chrono::milliseconds timeout) const = 0;
};

extern "C" __attribute__((visibility("default"))) const Gpus* PomonaGpus();

}  // namespace pomona
