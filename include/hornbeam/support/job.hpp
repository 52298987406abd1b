// Threads, progress and cancellation.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <new>
#include <stdexcept>
#include <thread>
#include <utility>

#ifdef _OPENMP
#include <omp.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <vector>
#endif

namespace hornbeam {

/// How a long call runs. Nothing here changes its result.
struct Execution {
  /// 0 takes as many as OpenMP allows the calling thread. Without OpenMP there is always one.
  std::size_t n_threads = 0;

  /// Called about 20 times a second, on the calling thread, with the share of the work that is
  /// done. Return false, or throw, to stop the work.
  std::function<bool(double)> on_progress{};
};

/// Thrown by a call whose `on_progress` returned false.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled by on_progress") {}
};

/// The threads that OpenMP allows the calling thread.
inline std::size_t available_threads() {
#ifdef _OPENMP
  return static_cast<std::size_t>(std::min(omp_get_max_threads(), omp_get_thread_limit()));
#else
  return 1;
#endif
}

/// One long call in progress. Its tasks share it.
class Job {
 public:
  explicit Job(Execution execution = {}) : execution_(std::move(execution)) { prepare_to_throw(); }

  /// The workers worth starting for `n_tasks` that take about `nanoseconds` in all.
  [[nodiscard]] std::size_t workers_for([[maybe_unused]] std::size_t n_tasks,
                                        [[maybe_unused]] double nanoseconds) const {
#ifdef _OPENMP
    const double affordable = nanoseconds / kLeastNanosecondsPerWorker;
    if (affordable < 2 || n_tasks < 2) return 1;
    // A wild request is cut down, as the system might not start so many.
    const std::size_t sensible = std::max(std::thread::hardware_concurrency(), 8U);
    const std::size_t wanted =
        execution_.n_threads == 0 ? available_threads() : execution_.n_threads;
    const std::size_t workers = std::min({wanted, sensible, n_tasks});
    return static_cast<std::size_t>(std::min(static_cast<double>(workers), affordable));
#else
    return 1;
#endif
  }

  /// Calls `body(task, worker)` for each task below `n_tasks`; no two calls with the same worker
  /// overlap. The first exception stops the rest and is rethrown here.
  template <class Body>
  void for_each(std::size_t n_tasks, [[maybe_unused]] std::size_t n_workers, const Body& body) {
#ifdef _OPENMP
    while (n_workers > 1 && !has_room_for(n_workers)) n_workers /= 2;
    if (n_workers > 1) return run_team(n_tasks, n_workers, std::cref(body));
#endif
    for (std::size_t task = 0; task < n_tasks; ++task) {
      checkpoint();
      body(task, std::size_t{0});
    }
  }

  /// Notes that another share of the whole job is done.
  void advance(double share) {
    done_.fetch_add(static_cast<std::size_t>(share * kWhole), std::memory_order_relaxed);
  }

  /// Throws if the job is to stop. Tasks call it every few milliseconds.
  void checkpoint() {
    if (stopped_.load(std::memory_order_relaxed)) throw Cancelled();
    if (execution_.on_progress && std::this_thread::get_id() == caller_) report();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kReportInterval{50};
  static constexpr double kLeastNanosecondsPerWorker = 250'000;
  static constexpr double kWhole = 0x1p48;

  /// glibc allocates a thread's exception state at first use, and aborts if memory has run out.
  static void prepare_to_throw() { static_cast<void>(std::current_exception()); }

  void report() {
    const Clock::time_point now = Clock::now();
    if (now < next_report_) return;
    next_report_ = now + kReportInterval;
    const double share = static_cast<double>(done_.load(std::memory_order_relaxed)) / kWhole;
    if (!execution_.on_progress(std::min(share, 1.0))) throw Cancelled();
  }

#ifdef _OPENMP
  /// Fewer threads are better than none. This asks for addresses only: as many as the stacks take,
  /// and the heap that the first thread reserves before the rest are made.
  static bool has_room_for(std::size_t n_workers) {
    constexpr std::size_t kStack = std::size_t{10} << 20;
    constexpr std::size_t kHeap = std::size_t{64} << 20;
    void* volatile room = ::operator new(kHeap + (n_workers * kStack), std::nothrow);
    const bool has_room = room != nullptr;
    ::operator delete(room);
    return has_room;
  }

  /// A latch that sleeps at once.
  class Muster {
   public:
    explicit Muster(std::size_t count) : n_missing_(count) {}

    void arrive(std::size_t count) {
      const std::scoped_lock lock(mutex_);
      n_missing_ -= count;
      if (n_missing_ == 0) complete_.notify_all();
    }

    void wait() {
      std::unique_lock lock(mutex_);
      complete_.wait(lock, [this] { return n_missing_ == 0; });
    }

   private:
    std::mutex mutex_;
    std::condition_variable complete_;
    std::size_t n_missing_;
  };

  // OpenMP says how many threads to use, but a parallel region does not run them. libgomp's would
  // hang after a fork, and its barriers spin for milliseconds while a new thread waits for a core.
  // The caller does no task, so that it is free to report.
  void run_team(std::size_t n_tasks, std::size_t n_workers,
                const std::function<void(std::size_t, std::size_t)>& body) {
    std::exception_ptr failure;
    const auto guarded = [&](const auto& step) {
      try {
        step();
      } catch (...) {
        if (!stopped_.exchange(true)) failure = std::current_exception();
      }
    };
    std::atomic<std::size_t> next_task = 0;
    Muster prepared(n_workers);
    const auto work = [&](std::size_t worker) {
      prepare_to_throw();
      prepared.arrive(1);
      prepared.wait();
      guarded([&] {
        for (std::size_t task = next_task++; task < n_tasks && !stopped_; task = next_task++) {
          body(task, worker);
        }
      });
    };
    std::vector<std::future<void>> team;
    team.reserve(n_workers);
    guarded([&] {
      while (team.size() < n_workers)
        team.push_back(std::async(std::launch::async, work, team.size()));
    });
    prepared.arrive(n_workers - team.size());
    for (const std::future<void>& worker : team) {
      while (worker.wait_for(kReportInterval) != std::future_status::ready) {
        guarded([this] { checkpoint(); });
      }
    }
    if (failure) std::rethrow_exception(failure);
  }
#endif

  Execution execution_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_report_ = Clock::now() + kReportInterval;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace hornbeam
