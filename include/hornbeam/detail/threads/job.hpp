// The tasks of one long call: their threads, progress and cancellation.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "hornbeam/data/execution.hpp"
#include "hornbeam/data/special_values.hpp"
#include "hornbeam/detail/threads/openmp_team.hpp"
#include "hornbeam/detail/threads/team.hpp"

namespace hornbeam::detail {

/// The threads that OpenMP allows the calling thread.
inline std::size_t available_threads() {
  const ThreadRuntime* runtime = thread_runtime;
  return runtime == nullptr ? 1 : runtime->default_threads();
}

/// One long call in progress. Its tasks share it. It opens one team of threads, for the first
/// `for_each` that needs it, and keeps it to the end.
class Job {
 public:
  explicit Job(Execution execution = {}) : execution_(std::move(execution)) {
    prepare_to_throw();
    check_special_values();
  }

  /// The workers worth using for `n_tasks` that take about `nanoseconds` in all.
  [[nodiscard]] std::size_t workers_for(std::size_t n_tasks, double nanoseconds) const {
    const double affordable = nanoseconds / kLeastNanosecondsPerWorker;
    if (affordable < 2 || n_tasks < 2) return 1;
    const std::size_t workers = std::min(team_size(), n_tasks);
    return static_cast<std::size_t>(std::min(static_cast<double>(workers), affordable));
  }

  /// Calls `body(task, worker)` for each task below `n_tasks`; no two calls with the same worker
  /// overlap. The first exception stops the rest and is rethrown here. Tasks may not call it.
  template <class Body>
  void for_each(std::size_t n_tasks, std::size_t n_workers, const Body& body) {
    const auto call = [](const void* own, std::size_t task, std::size_t worker) {
      (*static_cast<const Body*>(own))(task, worker);
    };
    run({&body, call}, n_tasks, n_workers);
  }

  /// Notes that another share of the whole job is done.
  void advance(double share) {
    done_.fetch_add(static_cast<std::size_t>(share * kWhole), std::memory_order_relaxed);
  }

  /// Throws if the job is to stop. Tasks call it every few milliseconds.
  void checkpoint() {
    if (stopped_.load(std::memory_order_relaxed)) cancel();
    if (execution_.on_progress && std::this_thread::get_id() == caller_) report();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kReportInterval{50};
  static constexpr double kLeastNanosecondsPerWorker = 250'000;
  static constexpr double kWhole = 0x1p48;

  /// Refers to the body of a `for_each`, so that it is compiled once for any count of threads.
  struct Tasks {
    const void* body;
    void (*call)(const void* body, std::size_t task, std::size_t worker);
  };

  [[gnu::noinline]] void run(Tasks tasks, std::size_t n_tasks, std::size_t n_workers) {
    if (n_workers > 1 && team() != nullptr) return run_round(tasks, n_tasks, n_workers);
    for (std::size_t task = 0; task < n_tasks; ++task) {
      checkpoint();
      tasks.call(tasks.body, task, 0);
    }
  }

  [[gnu::noinline]] void report() {
    const Clock::time_point now = Clock::now();
    if (now < next_report_) return;
    next_report_ = now + kReportInterval;
    const double share = static_cast<double>(done_.load(std::memory_order_relaxed)) / kWhole;
    if (!execution_.on_progress(std::min(share, 1.0))) cancel();
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void cancel() { throw Cancelled(); }

  [[nodiscard]] std::size_t team_size() const {
    const ThreadRuntime* runtime = thread_runtime;
    if (runtime == nullptr) return 1;
    const std::size_t asked = execution_.n_threads;
    return std::min(asked == 0 ? runtime->default_threads() : asked, runtime->most_threads());
  }

  /// It has all the threads that the call may use, as a later round may need more than this one.
  Team* team() {
    if (!team_) {
      const std::size_t size = team_size();
      team_ = size > 1 ? thread_runtime.load()->open_team(size) : nullptr;
    }
    return team_->get();
  }

  void run_round(Tasks tasks, std::size_t n_tasks, std::size_t n_workers) {
    std::exception_ptr failure;
    const auto guarded = [&](const auto& step) {
      try {
        step();
      } catch (...) {
        if (!stopped_.exchange(true)) failure = std::current_exception();
      }
    };
    std::atomic<std::size_t> next_task = 0;
    const auto work = [&](std::size_t worker) {
      guarded([&] {
        for (std::size_t task = next_task++; task < n_tasks && !stopped_; task = next_task++) {
          tasks.call(tasks.body, task, worker);
        }
      });
    };
    const auto poll = [&] { guarded([this] { checkpoint(); }); };
    team()->run({n_workers, std::cref(work), std::cref(poll), kReportInterval});
    if (failure) std::rethrow_exception(failure);
  }

  Execution execution_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_report_ = Clock::now() + kReportInterval;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::optional<std::unique_ptr<Team>> team_;  ///< Null once none could be opened.
};

}  // namespace hornbeam::detail
