#include "runtime.hpp"

#include <array>

#include "hornbeam/support/cpu.hpp"

namespace hornbeam::python {

void bind_runtime(py::module_& module) {
  module.def("available_threads", &available_threads);
  module.def("instruction_set", [] {
    return std::array{"baseline", "avx2", "avx512"}.at(static_cast<std::size_t>(instruction_set()));
  });
}

}  // namespace hornbeam::python
