#include "detect/batch.h"

#include <map>

#include "core/thread_pool.h"

namespace pomona {

void RunBatch(const Pipeline& pipeline, int count, int threads, const PhotoJob& job) {
  // Each photo in flight holds its pixels and a network's feature maps.
  constexpr int kMaxPhotosAtOnce = 8;
  threads = ResolveThreadCount(threads);
  const int workers = std::clamp(count, 1, std::min(threads, kMaxPhotosAtOnce));

  std::atomic<int> next_job = 0;
  std::mutex report_mutex;
  std::map<int, Report> waiting;
  int next_report = 0;
  ThreadPool(workers).ParallelFor(workers, [&](int worker, int /*thread*/) {
    try {
      const std::unique_ptr<Runner> runner = pipeline.MakeRunner((threads + worker) / workers);
      for (int index = next_job++; index < count; index = next_job++) {
        Report report = job(index, *runner);
        const std::scoped_lock lock(report_mutex);
        waiting[index] = std::move(report);
        while (const auto ready = waiting.extract(next_report)) {
          ready.mapped()();
          ++next_report;
        }
      }
    } catch (...) {
      next_job = count;
      throw;
    }
  });
}

}  // namespace pomona
