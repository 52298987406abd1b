// Teams that are OpenMP parallel regions. Without OpenMP this header is empty.
#pragma once

#ifdef _OPENMP

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

#include "hornbeam/detail/threads/round_queue.hpp"
#include "hornbeam/detail/threads/team.hpp"
#include "hornbeam/detail/threads/thread_room.hpp"

namespace hornbeam::detail {

/// The cores that the calling thread may run on, which the threads that it starts inherit.
class Affinity {
 public:
#ifdef __linux__
  Affinity() { sched_getaffinity(0, sizeof cores_, &cores_); }

  bool operator==(const Affinity& other) const { return CPU_EQUAL(&cores_, &other.cores_); }

 private:
  cpu_set_t cores_{};
#else
  bool operator==(const Affinity&) const = default;
#endif
};

/// A parallel region that stays open while this lives, with its members asleep between rounds.
///
/// A leader thread opens it. The caller has to stay free to report, and libgomp ties a pool of
/// threads to whichever thread opens a region, and would wait for that pool for ever after a fork.
class ParallelRegion {
 public:
  explicit ParallelRegion(std::size_t n_threads)
      : leader_(start_thread([this, n_threads] { lead(static_cast<int>(n_threads)); })),
        size_(rounds_.wait_for_members()) {}

  ~ParallelRegion() {
    rounds_.close();
    leader_.join();
  }

  /// OpenMP may give fewer threads than were asked for.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Affinity& affinity() const { return affinity_; }

  void run(const Round& round) { rounds_.run(round); }

 private:
  void lead(int n_threads) {
#pragma omp parallel num_threads(n_threads)
    {
      prepare_to_throw();  // Before any task can use up the memory.
      rounds_.serve(static_cast<std::size_t>(omp_get_num_threads()));
    }
  }

  Affinity affinity_;
  RoundQueue rounds_;
  std::thread leader_;
  std::size_t size_;
};

/// Lends each call one region, and keeps it open for a later call. libgomp spins at both ends of a
/// region, for several milliseconds if two threads share a core, which a short call cannot afford.
class OpenMpRuntime final : public ThreadRuntime {
 public:
  /// The runtime is never destroyed: other threads may be in a call while the process exits.
  static bool install() {
    static auto* const runtime = new OpenMpRuntime;
    thread_runtime = runtime;
#ifndef _WIN32
    // A child has none of the regions' threads, and one that it lacks may have held the mutex.
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(runtime); });
    // Not on Windows, which ends a process's threads before its libraries are told.
    std::atexit([] { runtime->close_idle_regions(); });
#endif
    return true;
  }

  [[nodiscard]] std::size_t default_threads() const override {
    if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
    return static_cast<std::size_t>(std::min(omp_get_max_threads(), omp_get_thread_limit()));
  }

  [[nodiscard]] std::size_t most_threads() const override {
    const int sensible = std::max(omp_get_num_procs(), 8);
    return static_cast<std::size_t>(std::min(sensible, omp_get_thread_limit()));
  }

  std::unique_ptr<Team> open_team(std::size_t n_threads) override {
    const Affinity affinity;
    Regions lent;
    // It is held until new threads run, so that two calls do not count on the same room.
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(idle_, [&](const ParallelRegion& region) {
      return region.size() == n_threads && region.affinity() == affinity;
    });
    if (found != idle_.end()) {
      lent.splice(lent.end(), idle_, found);
    } else {
      // Threads of other sizes must not pile up. The latest stays, for calls that take turns.
      while (idle_.size() >= kMostIdleRegions) idle_.pop_front();
      const std::size_t room = room_for_threads(n_threads, stack_size);
      if (room < 2) return nullptr;
      lent.emplace_back(room);
    }
    return std::make_unique<BorrowedTeam>(*this, std::move(lent), n_threads);
  }

 private:
  /// A list, as a region moves between lists without allocating.
  using Regions = std::list<ParallelRegion>;

  static constexpr std::size_t kMostIdleRegions = 2;

  class BorrowedTeam final : public Team {
   public:
    BorrowedTeam(OpenMpRuntime& owner, Regions region, std::size_t n_asked)
        : owner_(&owner), region_(std::move(region)), n_asked_(n_asked) {}

    /// A region that is short of threads ends with its call: it may hold the last that there are.
    ~BorrowedTeam() override {
      if (region_.front().size() < n_asked_) return;
      const std::scoped_lock lock(owner_->mutex_);
      Regions& idle = owner_->idle_;
      idle.splice(idle.end(), region_);
      // The oldest takes its place here, and so ends after the mutex is released.
      if (idle.size() > kMostIdleRegions) region_.splice(region_.end(), idle, idle.begin());
    }

    void run(const Round& round) override { region_.front().run(round); }

   private:
    OpenMpRuntime* owner_;
    Regions region_;
    std::size_t n_asked_;
  };

  /// LLVM's OpenMP shuts down in good order only if no region is open.
  void close_idle_regions() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) idle_.clear();
  }

  /// Read when the program is loaded, as OpenMP does.
  static inline const std::size_t stack_size = requested_stack_size();

  std::mutex mutex_;
  Regions idle_;
};

inline const bool is_openmp_installed = OpenMpRuntime::install();

}  // namespace hornbeam::detail

#endif
