// The parts of the module, one for each source file.
#pragma once

#include <pybind11/pybind11.h>
// Every source needs the same conversions. One that lacked them would compile, and fail when
// called.
#include <pybind11/stl.h>

#include "hornbeam/data/require.hpp"

namespace hornbeam::python {

namespace py = pybind11;
using namespace hornbeam::detail;

void bind_runtime(py::module_& module);
void bind_model(py::module_& module);
void bind_model_file(py::module_& module);
void bind_criteria(py::module_& module);
void bind_formula(py::module_& module);
void bind_python_criteria(py::module_& module);
void bind_python_gradients(py::module_& module);
void bind_growth(py::module_& module);
void bind_explain(py::module_& module);
void bind_estimands(py::module_& module);
void bind_survival(py::module_& module);
void bind_exchange(py::module_& module);
void bind_plugin(py::module_& module);

}  // namespace hornbeam::python
