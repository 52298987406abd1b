// Long calls, as Python needs them: without the GIL, and open to Ctrl-C.
#pragma once

#include <cstddef>

#include "bindings.hpp"
#include "hornbeam/support/job.hpp"

namespace hornbeam::python {

/// Runs `work(execution)` without the GIL. `on_progress` is None, or takes the share that is done.
/// What it or a signal handler raises stops the work and comes out of this call.
template <class Work>
auto run(std::size_t n_threads, py::handle on_progress, const Work& work) {
  const Execution execution{n_threads, [on_progress](double share) {
                              const py::gil_scoped_acquire gil;
                              if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                              if (!on_progress.is_none()) on_progress(share);
                              return true;
                            }};
  const py::gil_scoped_release no_gil;
  return work(execution);
}

template <class Work>
auto run(std::size_t n_threads, const Work& work) {
  return run(n_threads, Py_None, work);
}

}  // namespace hornbeam::python
