#pragma once

#include <unistd.h>

#include <list>
#include <mutex>

#include "detect/pipeline.h"

namespace pomona {

// Lends each caller a Runner of its own, and keeps them for later calls.
class RunnerPool {
 public:
  // With 0 `threads`, the first Runner has one a core, and the others have one.
  RunnerPool(const Pipeline& pipeline, int threads);
  ~RunnerPool() { AbandonIfForked(); }

  // It returns to the pool when the pointer ends.
  std::shared_ptr<Runner> Borrow();

 private:
  struct Slot {
    std::unique_ptr<Runner> runner;
    bool is_lent = false;
  };

  void AbandonIfForked();

  const Pipeline& pipeline_;
  int threads_;
  pid_t process_ = getpid();
  std::mutex mutex_;
  std::list<Slot> slots_;
};

}  // namespace pomona
