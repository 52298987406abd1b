
#include <cstdint>

#include "bindings.hpp"
#include "hornbeam/detail/plugin/host.hpp"

namespace hornbeam::python {
namespace {

py::object default_of(const plugin::Offer::Parameter& parameter) {
  using Type = plugin::PlainParameter::Type;
  if (parameter.type == Type::kArray) return py::tuple(py::cast(parameter.default_value));
  const py::object number = py::float_(parameter.default_value[0]);
  if (parameter.type == Type::kFlag) return py::bool_(number);
  return parameter.type == Type::kInteger ? py::object(py::int_(number)) : number;
}

}  // namespace

void bind_plugin(py::module_& module) {
  py::class_<plugin::Offer>(module, "PluginOffer")
      .def_property_readonly("name", &plugin::Offer::name)
      .def_property_readonly(
          "defaults",
          [](const plugin::Offer& offer) {
            py::list defaults;
            for (const plugin::Offer::Parameter& parameter : offer.parameters()) {
              defaults.append(py::make_tuple(parameter.name, default_of(parameter)));
            }
            return py::tuple(defaults);
          })
      .def("create", &plugin::Offer::create);
  module.def("plugin_offers", [](std::uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes loads the library.
    return plugin::offers_of(*reinterpret_cast<const plugin::Library*>(address));
  });
}

}  // namespace hornbeam::python
