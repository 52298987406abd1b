#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace hornbeam::python;
  module.doc() = "Hornbeam's C++ library. Private: use the hornbeam package.";
  bind_runtime(module);
  bind_model(module);
  bind_model_file(module);
  bind_criteria(module);
  bind_formula(module);
  bind_python_criteria(module);
  bind_python_gradients(module);
  bind_growth(module);
  bind_explain(module);
  bind_estimands(module);
  bind_survival(module);
  bind_exchange(module);
  bind_plugin(module);
}
