#include "core/thread_pool.h"

#include <opencv2/core/utility.hpp>
#include <utility>

#include "core/stopwatch.h"

namespace pomona {
namespace {

// Longer than the gap between two layers of a network, and far shorter than a frame.
constexpr double kSpinSeconds = 200e-6;

void AwaitChange(const std::atomic<uint32_t>& value, uint32_t old_value) {
  const Stopwatch spinning;
  while (value.load(std::memory_order_acquire) == old_value) {
    if (spinning.Seconds() > kSpinSeconds) value.wait(old_value);
  }
}

}  // namespace

int ResolveThreadCount(int requested) {
  return requested > 0 ? requested : cv::getNumberOfCPUs();  // honours affinity and cgroup quotas
}

ThreadPool::ThreadPool(int threads) : shares_(ResolveThreadCount(threads)) {
  for (int thread = 1; thread < Size(); ++thread) {
    workers_.emplace_back([this, thread] { Serve(thread); });
  }
}

ThreadPool::~ThreadPool() {
  task_ = nullptr;
  ++generation_;
  generation_.notify_all();
}

void ThreadPool::ParallelFor(int count, const Task& task) {
  if (count == 1) {
    task(0, 0);
    return;
  }
  for (int thread = 0; thread < Size(); ++thread) {
    shares_[thread].next = static_cast<int>(int64_t{count} * thread / Size());
    shares_[thread].end = static_cast<int>(int64_t{count} * (thread + 1) / Size());
  }
  task_ = &task;
  busy_workers_ = Size() - 1;
  ++generation_;
  generation_.notify_all();
  RunShares(0);
  while (const uint32_t busy = busy_workers_.load()) AwaitChange(busy_workers_, busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::Serve(int thread) {
  for (uint32_t served = 0;; ++served) {
    AwaitChange(generation_, served);
    if (task_ == nullptr) return;
    RunShares(thread);
    if (--busy_workers_ == 0) busy_workers_.notify_one();
  }
}

void ThreadPool::RunShares(int thread) {
  try {
    for (int offset = 0; offset < Size(); ++offset) {
      Share& share = shares_[(thread + offset) % Size()];
      for (int index = share.next++; index < share.end; index = share.next++) {
        (*task_)(index, thread);
      }
    }
  } catch (...) {
    const std::scoped_lock lock(failure_mutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace pomona
