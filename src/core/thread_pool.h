#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace pomona {

inline constexpr int kMaxThreads = 1024;

// `requested`, or for 0 the cores that this process may use.
int ResolveThreadCount(int requested);

// Fork-join pool for steps as short as tens of microseconds. Workers spin briefly between steps
// and sleep when idle. One thread at a time may call it.
class ThreadPool {
 public:
  using Task = std::function<void(int index, int thread)>;

  // `threads` includes the caller's; 0 means one a core.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int Size() const { return static_cast<int>(shares_.size()); }

  // Runs task(index, thread) for each index below `count`, and rethrows a failure once all end.
  // Each thread starts on its own consecutive share, so that one step finds the last step's
  // results in the same core's cache, and then helps with the others.
  void ParallelFor(int count, const Task& task);

 private:
  struct alignas(64) Share {
    std::atomic<int> next = 0;
    int end = 0;
  };

  void Serve(int thread);
  void RunShares(int thread);

  std::vector<Share> shares_;
  const Task* task_ = nullptr;  // null tells the workers to stop
  std::atomic<uint32_t> generation_ = 0;
  std::atomic<uint32_t> busy_workers_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

}  // namespace pomona
