// The threads of one call, as code that may be compiled without OpenMP sees them.
//
// A linker keeps one copy of each inline function, so none may depend on `_OPENMP`. Instead, a
// source file that is compiled with OpenMP sets `thread_runtime` for the whole program.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

namespace hornbeam::detail {

/// Work that up to `n_workers` threads share. Neither function may throw.
struct Round {
  std::size_t n_workers;
  /// Takes the number of a worker, and returns once no task is left to begin.
  std::function<void(std::size_t)> work;
  /// Called on the thread that waits for the round, after each `poll_interval`.
  std::function<void()> poll;
  std::chrono::milliseconds poll_interval;
};

/// Threads that run one round after another. The thread that opened the team is not among them.
class Team {
 public:
  virtual ~Team() = default;

  virtual void run(const Round& round) = 0;
};

class ThreadRuntime {
 public:
  virtual ~ThreadRuntime() = default;

  /// The threads that the calling thread is allowed by default.
  [[nodiscard]] virtual std::size_t default_threads() const = 0;

  /// The most threads that are worth starting, whatever is asked for.
  [[nodiscard]] virtual std::size_t most_threads() const = 0;

  /// A team of at most `n_threads`, or null if there is no room for two.
  virtual std::unique_ptr<Team> open_team(std::size_t n_threads) = 0;
};

/// Null in a program without OpenMP.
inline constinit std::atomic<ThreadRuntime*> thread_runtime = nullptr;

/// glibc allocates a thread's exception state at first use, and aborts if memory has run out.
inline void prepare_to_throw() { static_cast<void>(std::current_exception()); }

}  // namespace hornbeam::detail
