#include "api/runner_pool.h"

#include "core/error.h"
#include "core/thread_pool.h"

namespace pomona {

RunnerPool::RunnerPool(const Pipeline& pipeline, int threads)
    : pipeline_(pipeline), threads_(threads) {
  if (threads < 0 || threads > kMaxThreads)
    throw UsageError("the number of threads, {}, is not from 0 to {}", threads, kMaxThreads);
}

std::shared_ptr<Runner> RunnerPool::Borrow() {
  std::unique_lock lock(mutex_);
  AbandonIfForked();
  auto slot = std::ranges::find(slots_, false, &Slot::is_lent);
  if (slot == slots_.end())
    slot =
        slots_.insert(slot, {pipeline_.MakeRunner(threads_ > 0 || slots_.empty() ? threads_ : 1)});
  slot->is_lent = true;
  lock.unlock();
  return {slot->runner.get(), [this, slot](Runner* /*runner*/) {
            const std::scoped_lock returning(mutex_);
            slot->is_lent = false;
          }};
}

// A child, as Python's multiprocessing makes, has the Runners but not their threads. Using or
// destroying one would wait for ever.
void RunnerPool::AbandonIfForked() {
  const pid_t process = getpid();
  if (std::exchange(process_, process) == process) return;
  for (Slot& slot : slots_) std::ignore = slot.runner.release();
  slots_.clear();
}

}  // namespace pomona
