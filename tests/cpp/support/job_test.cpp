// A job's tasks run in an OpenMP parallel region.
#include "hornbeam/detail/threads/job.hpp"

#include <gtest/gtest.h>

#ifdef _OPENMP
#include <omp.h>

#include <atomic>
#include <cfenv>
#include <cstddef>
#include <latch>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

namespace hornbeam::test {
namespace {

using namespace detail;

/// Calls `visit` once on each of `n_workers` threads, all at the same time.
template <class Visit>
void on_each_worker(Job& job, std::size_t n_workers, const Visit& visit) {
  std::latch all_began(static_cast<std::ptrdiff_t>(n_workers));
  std::mutex mutex;
  job.for_each(n_workers, n_workers, [&](std::size_t /*task*/, std::size_t worker) {
    all_began.arrive_and_wait();
    const std::scoped_lock lock(mutex);
    visit(worker);
  });
}

std::size_t sum_of_tasks(std::size_t n_threads) {
  Job job({n_threads});
  std::vector<std::size_t> sums(job.workers_for(100, 1e9));
  job.for_each(100, sums.size(), [&](auto task, auto worker) { sums.at(worker) += task; });
  std::size_t total = 0;
  for (const std::size_t sum : sums) total += sum;
  return total;
}

TEST(Job, AllRoundsRunInOneRegionOfTheSizeAskedFor) {
  Job job({.n_threads = 5});
  std::set<std::thread::id> threads;
  for (const std::size_t n_workers : {2, 5, 3, 5}) {
    std::set<std::size_t> workers;
    on_each_worker(job, n_workers, [&](std::size_t worker) {
      EXPECT_TRUE(omp_in_parallel());
      EXPECT_EQ(omp_get_num_threads(), 5);
      workers.insert(worker);
      threads.insert(std::this_thread::get_id());
    });
    EXPECT_EQ(workers.size(), n_workers);
    EXPECT_EQ(*workers.rbegin(), n_workers - 1);
  }
  EXPECT_EQ(threads.size(), 5U);
  EXPECT_FALSE(threads.contains(std::this_thread::get_id()));
}

TEST(Job, TheCallingThreadsSettingIsTheDefault) {
  const int before = omp_get_max_threads();
  for (const int n_threads : {3, 2, 4, 3}) {
    omp_set_num_threads(n_threads);
    Job job;
    on_each_worker(job, job.workers_for(100, 1e9),
                   [&](std::size_t) { EXPECT_EQ(omp_get_num_threads(), n_threads); });
  }
  omp_set_num_threads(before);
}

TEST(Job, InsideARegionItTakesThreadsOnlyIfAsked) {
  const int before = omp_get_max_active_levels();
  omp_set_max_active_levels(1);
  std::atomic<std::size_t> n_default = 0;
  std::atomic<std::size_t> total = 0;
#pragma omp parallel num_threads(2)
  {
    n_default += available_threads();
    total += sum_of_tasks(0) + sum_of_tasks(3);
  }
  omp_set_max_active_levels(before);
  EXPECT_EQ(n_default, 2U);
  EXPECT_EQ(total, 4 * 4950U);
}

TEST(Job, ManyThreadsCallAtOnce) {
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) {
    caller = std::thread([] {
      for (std::size_t i = 0; i < 12; ++i) EXPECT_EQ(sum_of_tasks(2 + (i / 4)), 4950U);
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(Job, AFailureReachesTheCallerAndSparesTheNextCall) {
  const auto fail = [](std::size_t task, std::size_t /*worker*/) {
    if (task == 7) throw std::domain_error("seven");
  };
  EXPECT_THROW(Job({2}).for_each(100, 2, fail), std::domain_error);
  EXPECT_EQ(sum_of_tasks(2), 4950U);
}

TEST(Job, TheCallerReportsAndCancelsWhileTasksRun) {
  std::thread::id reporter;
  Job job({2, [&](double /*share*/) {
             reporter = std::this_thread::get_id();
             return false;
           }});
  const auto endless = [&](std::size_t /*task*/, std::size_t /*worker*/) {
    while (true) job.checkpoint();
  };
  EXPECT_THROW(job.for_each(2, 2, endless), Cancelled);
  EXPECT_EQ(reporter, std::this_thread::get_id());
}

TEST(Job, KeptThreadsRoundAsTheCallerDoesNow) {
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    Job job({2});
    on_each_worker(job, 2, [&](std::size_t) { EXPECT_EQ(std::fegetround(), mode); });
  }
}

TEST(Job, StackSizesAreReadAsOpenMpReadsThem) {
  EXPECT_EQ(detail::parse_stack_size("20"), 20U << 10);
  EXPECT_EQ(detail::parse_stack_size("2000500B"), 2'000'500U);
  EXPECT_EQ(detail::parse_stack_size(" 10 m "), 10U << 20);
  EXPECT_EQ(detail::parse_stack_size("1G"), 1U << 30);
  EXPECT_EQ(detail::parse_stack_size("large"), 0U);
}

}  // namespace
}  // namespace hornbeam::test
#endif
