// The threads, progress and cancellation of a long call.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>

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

}  // namespace hornbeam
