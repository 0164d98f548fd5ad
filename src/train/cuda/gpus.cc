#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include "train/torch/gpu.h"

// PyTorch 2.11 has only the first backend, and 2.16 only the second.
#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using Nccl = c10d::ProcessGroupNCCL;
#else
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using Nccl = c10d::nccl2::ProcessGroupNCCL;
#endif

namespace pomona {
namespace {

c10::DeviceIndex Index(int index) { return static_cast<c10::DeviceIndex>(index); }

// The steps are those of PyTorch's own torch.cuda.graph.
class GraphRecorder {
 public:
  explicit GraphRecorder(int index)
      : stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, Index(index))) {}

  std::function<void()> operator()(const std::function<void()>& work) {
    const c10::cuda::CUDAStreamGuard off_the_default_stream(stream_);
    c10::cuda::device_synchronize();
    c10::cuda::CUDACachingAllocator::emptyCache();  // the recording gets memory of its own
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    // Thread-local, because NCCL's watchdog thread goes on calling CUDA meanwhile.
    graph->capture_begin(first_ ? first_->pool() : at::cuda::MempoolId_t{0, 0},
                         cudaStreamCaptureModeThreadLocal);
    work();
    graph->capture_end();
    if (!first_) first_ = graph;
    return [graph] { graph->replay(); };
  }

 private:
  c10::cuda::CUDAStream stream_;
  std::shared_ptr<at::cuda::CUDAGraph> first_;  // keeps the shared memory pool alive
};

class CudaGpus : public Gpus {
 public:
  int Count() const override { return c10::cuda::device_count(); }

  void Select(int index) const override {
    at::globalContext().lazyInitDevice(at::kCUDA);
    c10::cuda::set_device(Index(index));
  }

  std::string Name(int index) const override {
    return at::cuda::getDeviceProperties(Index(index))->name;
  }

  uint64_t FreeBytes(int index) const override {
    const c10::cuda::CUDAGuard on_device(Index(index));
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
  }

  int Capability(int index) const override {
    const cudaDeviceProp* properties = at::cuda::getDeviceProperties(Index(index));
    return 10 * properties->major + properties->minor;
  }

  Recorder MakeRecorder(int index) const override { return GraphRecorder(index); }

  c10::intrusive_ptr<c10d::Backend> MakeNccl(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                             int ranks,
                                             std::chrono::milliseconds timeout) const override {
    const auto options = Nccl::Options::create();
    options->timeout = timeout;
    const auto backend = c10::make_intrusive<Nccl>(store, rank, ranks, options);
    backend->setBoundDeviceId(at::Device(at::kCUDA, c10::cuda::current_device()));
    return backend;
  }
};

}  // namespace

const Gpus* PomonaGpus() {
  static const CudaGpus kGpus;
  return &kGpus;
}

}  // namespace pomona
