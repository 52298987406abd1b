#include "hornbeam/model/model_file.hpp"

#include <pybind11/stl/filesystem.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime.hpp"

namespace hornbeam::python {
namespace {

namespace fs = std::filesystem;
using namespace py::literals;

// In Python a Description is the dict of _storage/description.py, with bytes for all text.

std::vector<Label> labels_from(py::handle pairs) {
  std::vector<Label> labels;
  for (auto& [type, text] : pairs.cast<std::vector<std::pair<std::uint8_t, std::string>>>()) {
    labels.push_back({std::move(text), static_cast<Label::Type>(type)});
  }
  return labels;
}

py::tuple pair_of(const Label& label) {
  return py::make_tuple(static_cast<int>(label.type), py::bytes(label.text));
}

Forest described(const Forest& forest, const py::dict& parts) {
  Description description{.feature_names = parts["names"].cast<std::vector<std::string>>(),
                          .estimator = parts["estimator"].cast<std::string>(),
                          .parameters = parts["parameters"].cast<std::string>(),
                          .facts = parts["facts"].cast<std::map<std::string, std::string>>()};
  for (const py::handle entry : parts["columns"]) {
    const auto [code, levels] = entry.cast<std::pair<std::uint8_t, py::list>>();
    const auto kind = static_cast<ColumnCoding::Kind>(code);
    description.columns.push_back(levels.empty() ? ColumnCoding(kind)
                                                 : ColumnCoding(labels_from(levels)));
  }
  for (const py::handle entry : parts["classes"]) {
    auto [dtype, labels] = entry.cast<std::pair<std::string, py::list>>();
    description.classes.push_back({labels_from(labels), std::move(dtype)});
  }
  using Entry =
      std::tuple<std::string, char, std::uint8_t, std::vector<std::uint64_t>, std::string>;
  for (auto& [name, type, size, shape, bytes] : parts["arrays"].cast<std::vector<Entry>>()) {
    description.arrays[name] = {type, size, std::move(shape), std::move(bytes)};
  }
  return with_description(forest, std::move(description));
}

/// Python keeps its own description. One that a file infers from its trees would miss the levels
/// that only other trees split, and so keep forests from being joined.
Forest bare(const Forest& forest) { return with_description(forest, {}); }

/// The bare trees, and their description apart.
py::tuple taken_apart(const Forest& forest) {
  const Description& description = forest.description();
  py::list names;
  for (const std::string& name : description.feature_names) names.append(py::bytes(name));
  py::list columns;
  for (const ColumnCoding& column : description.columns) {
    py::list levels;
    for (std::size_t code = 0; code < column.n_levels(); ++code) {
      levels.append(pair_of(column.label(code)));
    }
    columns.append(py::make_tuple(static_cast<int>(column.kind()), levels));
  }
  py::list classes;
  for (const Classes& output : description.classes) {
    py::list labels;
    for (const Label& label : output.labels) labels.append(pair_of(label));
    classes.append(py::make_tuple(py::bytes(output.dtype), labels));
  }
  py::list arrays;
  for (const auto& [name, array] : description.arrays) {
    arrays.append(py::make_tuple(py::bytes(name), array.type, array.item_size, array.shape,
                                 py::bytes(array.bytes)));
  }
  py::dict facts;
  for (const auto& [name, text] : description.facts) facts[py::bytes(name)] = py::bytes(text);
  return py::make_tuple(
      bare(forest),
      py::dict("names"_a = names, "columns"_a = columns, "classes"_a = classes, "arrays"_a = arrays,
               "facts"_a = facts, "estimator"_a = py::bytes(description.estimator),
               "parameters"_a = py::bytes(description.parameters)));
}

py::bytes encoded(const Forest& forest, std::size_t n_threads) {
  return run(n_threads, [&](const Execution& execution) { return to_bytes(forest, execution); });
}

Forest decoded(const py::bytes& data, std::size_t n_threads) {
  const std::string_view bytes = data;
  return run(n_threads, [&](const Execution& execution) { return from_bytes(bytes, execution); });
}

/// OSError picks its subclass, such as FileNotFoundError, by the error's number.
void raise_os_error(std::exception_ptr thrown) {  // NOLINT(performance-*): pybind11's signature
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const fs::filesystem_error& error) {
    const std::error_condition cause = error.code().default_error_condition();
    const py::str path(py::cast(error.path1()));
    py::set_error(PyExc_OSError, py::make_tuple(cause.value(), cause.message(), path));
  }
}

}  // namespace

void bind_model_file(py::module_& module) {
  py::register_local_exception_translator(raise_os_error);
  py::reinterpret_borrow<py::class_<Forest>>(module.attr("Forest"))
      .def(py::pickle([](const Forest& forest) { return encoded(forest, 1); },
                      [](const py::bytes& data) { return bare(decoded(data, 1)); }))
      // Below protocol 2 Python would make an instance of pybind11's base class, which aborts.
      .def("__reduce__", [](const py::object& forest) {
        return py::make_tuple(py::module_::import("copyreg").attr("__newobj__"),
                              py::make_tuple(py::type::of(forest)), forest.attr("__getstate__")());
      });

  module.def("to_bytes", [](const Forest& forest, const py::dict& parts, std::size_t n_threads) {
    return encoded(described(forest, parts), n_threads);
  });
  module.def("from_bytes", [](const py::bytes& data, std::size_t n_threads) {
    return taken_apart(decoded(data, n_threads));
  });
  module.def("save", [](const Forest& forest, const py::dict& parts, const fs::path& path,
                        std::size_t n_threads) {
    const Forest whole = described(forest, parts);
    run(n_threads, [&](const Execution& execution) { save(whole, path, execution); });
  });
  module.def("load", [](const fs::path& path, std::size_t n_threads) {
    return taken_apart(
        run(n_threads, [&](const Execution& execution) { return load(path, execution); }));
  });
}

}  // namespace hornbeam::python
