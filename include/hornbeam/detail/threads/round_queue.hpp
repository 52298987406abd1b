// Hands rounds of work to the members of a team.
#pragma once

#include <algorithm>
#include <cfenv>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "hornbeam/detail/threads/team.hpp"

namespace hornbeam::detail {

/// Every wait here sleeps at once. OpenMP's barriers spin, which holds a round up for milliseconds
/// whenever two members share a core.
class RoundQueue {
 public:
  /// Works on rounds until `close`. Each of the team's `n_members` calls it.
  void serve(std::size_t n_members) {
    std::unique_lock lock(mutex_);
    if (++n_serving_ == n_members) {
      n_members_ = n_members;
      for_caller_.notify_one();
    }
    while (true) {
      for_members_.wait(lock, [this] { return is_closed_ || n_wanted_ > 0; });
      if (is_closed_) break;
      const std::size_t worker = round_->n_workers - n_wanted_--;
      ++n_working_;
      // Members wake each other. By now the caller sleeps, so the system sees its core as free.
      const std::size_t n_to_wake = std::min<std::size_t>(n_wanted_, 2);
      lock.unlock();
      for (std::size_t i = 0; i < n_to_wake; ++i) for_members_.notify_one();
      std::fesetenv(&floating_point_);
      round_->work(worker);
      lock.lock();
      n_wanted_ = 0;  // No task is left, so the round need not wait for a member that is late.
      if (--n_working_ == 0) for_caller_.notify_one();
    }
    if (--n_serving_ == 0) for_caller_.notify_one();
  }

  /// Waits until all members serve, and counts them.
  std::size_t wait_for_members() {
    std::unique_lock lock(mutex_);
    for_caller_.wait(lock, [this] { return n_members_ > 0; });
    return n_members_;
  }

  void run(const Round& round) {
    std::unique_lock lock(mutex_);
    round_ = &round;
    std::fegetenv(&floating_point_);
    n_wanted_ = round.n_workers;
    lock.unlock();
    for_members_.notify_one();
    lock.lock();
    const auto is_done = [this] { return n_wanted_ == 0 && n_working_ == 0; };
    while (!for_caller_.wait_for(lock, round.poll_interval, is_done)) {
      lock.unlock();
      round.poll();
      lock.lock();
    }
  }

  /// Returns when all members have left.
  void close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    for_members_.notify_all();
    for_caller_.wait(lock, [this] { return n_serving_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable for_members_;
  std::condition_variable for_caller_;
  const Round* round_ = nullptr;
  std::fenv_t floating_point_{};  ///< The caller's rounding, which may change from call to call.
  std::size_t n_serving_ = 0;
  std::size_t n_members_ = 0;  ///< 0 until all have arrived.
  std::size_t n_wanted_ = 0;   ///< The members that may still join the round.
  std::size_t n_working_ = 0;
  bool is_closed_ = false;
};

}  // namespace hornbeam::detail
