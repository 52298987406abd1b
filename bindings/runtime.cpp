#include "runtime.hpp"

#include <array>
#include <chrono>
#include <exception>
#include <new>
#include <optional>
#include <thread>

#include "hornbeam/detail/support/cpu.hpp"

namespace hornbeam::python {
namespace {

using namespace py::literals;

int n_open_calls = 0;
std::optional<std::thread::id> exiting_thread;

void stop_open_calls() {
  exiting_thread = std::this_thread::get_id();
  while (n_open_calls > 0) {
    OpenCall::stop_if_asked();
    const py::gil_scoped_release no_gil;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void watch_for_exit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(&stop_open_calls));
#ifndef _WIN32
  // The threads that made the calls do not exist in a child.
  py::module_::import("os").attr("register_at_fork")(
      "after_in_child"_a = py::cpp_function([] { n_open_calls = 0; }));
#endif
}

void explain_lack_of_memory(std::exception_ptr failure) {  // NOLINT(*-value-param): pybind11's type
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    PyErr_SetString(
        PyExc_MemoryError,
        "Hornbeam ran out of memory. Fewer trees, a larger min_samples_leaf or a smaller "
        "max_samples make a smaller model; fewer rows at a time make a smaller answer.");
  }
}

}  // namespace

OpenCall::OpenCall() {
  stop_if_asked();
  ++n_open_calls;
}

OpenCall::~OpenCall() { --n_open_calls; }

void OpenCall::stop_if_asked() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  if (!exiting_thread || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw py::error_already_set();
}

void bind_runtime(py::module_& module) {
  watch_for_exit();
  py::register_local_exception_translator(&explain_lack_of_memory);
  module.def("available_threads", &available_threads);
  module.def("instruction_set", [] {
    return std::array{"baseline", "avx2", "avx512"}.at(static_cast<std::size_t>(instruction_set()));
  });
}

}  // namespace hornbeam::python
