// What criteria written in Python share. Each wraps a bridge from hornbeam/_criteria/bridges.py,
// which calls the user's methods and checks their answers, and has programs for those it traced.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/detail/formula/program.hpp"

namespace hornbeam::python {

inline const double* numbers_of(const Array<double>& answer, std::size_t size) {
  require(std::cmp_equal(answer.size(), size), "a bridge gave an answer of the wrong size");
  return answer.data();
}

inline void copy_answer(const Array<double>& answer, std::span<double> out) {
  std::copy_n(numbers_of(answer, out.size()), out.size(), out.begin());
}

inline py::array_t<py::ssize_t> copy_of(std::span<const RowIndex> indices) {
  py::array_t<py::ssize_t> copy(std::ssize(indices));
  std::ranges::copy(indices, copy.mutable_data());
  return copy;
}

/// Its overrides need no GIL.
template <class Base>
class Bridged : public Base {
 public:
  explicit Bridged(py::object bridge)
      : bridge_(std::move(bridge)),
        name_(bridge_.attr("name").cast<std::string>()),
        output_names_(bridge_.attr("output_names").cast<std::vector<std::string>>()),
        n_values_(bridge_.attr("n_values").cast<std::size_t>()),
        estimates_y_(bridge_.attr("estimates_y").cast<bool>()),
        reads_side_data_(bridge_.attr("reads_side_data").cast<bool>()) {}

  [[nodiscard]] std::string name() const final { return name_; }
  [[nodiscard]] std::vector<std::string> output_names() const final { return output_names_; }
  [[nodiscard]] std::size_t n_values(const Targets& /*targets*/) const final { return n_values_; }
  [[nodiscard]] bool estimates_y() const final { return estimates_y_; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const final {
    return reads_side_data_;
  }

  [[nodiscard]] auto bridge(const char* attribute) const { return bridge_.attr(attribute); }

 protected:
  /// Null unless the method was traced. The bridge keeps it alive.
  [[nodiscard]] const Program* program_of(const char* method) const {
    return bridge("programs").attr("get")(method).template cast<const Program*>();
  }

  [[nodiscard]] py::object to_python(const Rows& rows) const {
    py::array_t<double> weights(std::ssize(rows));
    std::ranges::transform(rows, weights.mutable_data(), &Row::weight);
    return bridge("rows")(copy_of(rows.indices()), weights);
  }

 private:
  py::object bridge_;
  std::string name_;
  std::vector<std::string> output_names_;
  std::size_t n_values_;
  bool estimates_y_;
  bool reads_side_data_;
};

template <class C>
auto bind_bridged(py::module_& module, const char* name) {
  return py::class_<C, Criterion>(module, name)
      .def(py::init<py::object>())
      .def_property_readonly("untraced",
                             [](const C& c) -> py::object { return c.bridge("untraced"); });
}

}  // namespace hornbeam::python
