#include "core/thread_pool.h"

#include "testing/testing.h"

namespace pomona {
namespace {

TEST(ThreadPool, RunsEachIndexOnceWhetherWorkersSpinOrSleep) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int count = 0; count < 200; ++count) {
      if (count % 20 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      std::vector<int> calls(count);
      pool.ParallelFor(count,
                       [&](int index, int thread) { calls[index] += thread < threads ? 1 : 9; });
      EXPECT_THAT(calls, testing::Each(1));
    }
  }
}

TEST(ThreadPool, PassesOnAFailureAndStaysUsable) {
  ThreadPool pool(3);
  const auto fail_at_7 = [](int index, int /*thread*/) {
    if (index == 7) throw Error("seven");
  };
  EXPECT_EQ(ErrorOf([&] { pool.ParallelFor(9, fail_at_7); }), "seven");
  EXPECT_EQ(ErrorOf([&] { pool.ParallelFor(7, fail_at_7); }), "no error");
}

}  // namespace
}  // namespace pomona
