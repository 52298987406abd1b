// Long calls, as Python needs them: without the GIL, and open to Ctrl-C.
#pragma once

#include <cstddef>

#include "bindings.hpp"
#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::python {

/// Marks a call that has let go of the GIL. Python ends a daemon thread that wants it back during
/// shutdown by unwinding its stack, which aborts the process, so such calls are stopped before
/// then. All of it needs the GIL.
class OpenCall {
 public:
  OpenCall();
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall();

  /// Raises what a signal handler raises, or SystemExit if another thread is shutting Python down.
  static void stop_if_asked();
};

/// Runs `work(execution)` without the GIL. `on_progress` is None, or takes the share that is done.
/// What it or a signal handler raises stops the work and comes out of this call.
template <class Work>
auto run(std::size_t n_threads, py::handle on_progress, const Work& work) {
  const Execution execution{n_threads, [on_progress](double share) {
                              const py::gil_scoped_acquire gil;
                              OpenCall::stop_if_asked();
                              if (!on_progress.is_none()) on_progress(share);
                              return true;
                            }};
  const OpenCall call;
  const py::gil_scoped_release no_gil;
  return work(execution);
}

template <class Work>
auto run(std::size_t n_threads, const Work& work) {
  return run(n_threads, Py_None, work);
}

}  // namespace hornbeam::python
