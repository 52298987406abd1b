#include "bindings.hpp"
#include "hornbeam/criteria/absolute_error.hpp"
#include "hornbeam/criteria/entropy.hpp"
#include "hornbeam/criteria/gini.hpp"
#include "hornbeam/criteria/poisson.hpp"
#include "hornbeam/criteria/squared_error.hpp"

namespace hornbeam::python {

void bind_criteria(py::module_& module) {
  const py::class_<Criterion> base(module, "Criterion");
  py::class_<Gini, Criterion>(module, "Gini").def(py::init());
  py::class_<Entropy, Criterion>(module, "Entropy").def(py::init());
  py::class_<SquaredError, Criterion>(module, "SquaredError").def(py::init());
  py::class_<AbsoluteError, Criterion>(module, "AbsoluteError").def(py::init());
  py::class_<Poisson, Criterion>(module, "Poisson").def(py::init());
}

}  // namespace hornbeam::python
