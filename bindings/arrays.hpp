// NumPy and SciPy arrays as the library's views, and vectors as NumPy arrays.
#pragma once

#include <pybind11/numpy.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bindings.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::python {

/// As an argument, converts whatever it is given.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<const T> span_of(const std::optional<Array<T>>& array) {
  return array ? span_of(*array) : std::span<const T>();
}

template <class T>
std::vector<T> vector_of(std::span<const T> items) {
  return {items.begin(), items.end()};
}

/// Hands the vector's memory over. Without `shape` the array is flat.
template <class T>
py::array_t<T> to_numpy(std::vector<T> values, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) shape = {values.size()};
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const T* data = owned->data();
  const py::capsule owner(owned.get(),
                          [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  static_cast<void>(owned.release());
  return py::array_t<T>(std::move(shape), data, owner);
}

/// A view of a float matrix or a CSR or CSC array, with the arrays that keep it valid.
class HeldTable {
 public:
  explicit HeldTable(const py::object& X)
      : view_(py::isinstance<py::array>(X) ? dense(X) : sparse(X)) {}

  [[nodiscard]] const TableView& view() const { return view_; }

 private:
  TableView dense(const py::array& X) {
    require(X.ndim() == 2, "X must have two dimensions");
    held_ = X;
    if (py::isinstance<py::array_t<float>>(X)) return strided<float>(X);
    require(py::isinstance<py::array_t<double>>(X), "X must hold float32 or float64");
    return strided<double>(X);
  }

  template <class T>
  static MatrixView strided(const py::array& X) {
    require((X.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0, "X must be aligned");
    constexpr py::ssize_t kSize = sizeof(T);
    return {static_cast<const T*>(X.data()), static_cast<std::size_t>(X.shape(0)),
            static_cast<std::size_t>(X.shape(1)), X.strides(0) / kSize, X.strides(1) / kSize};
  }

  TableView sparse(const py::object& X) {
    const auto format = X.attr("format").cast<std::string>();
    require(format == "csr" || format == "csc", "a sparse X must be CSR or CSC");
    const py::tuple shape = X.attr("shape");
    const auto n_rows = shape[0].cast<std::size_t>();
    const auto n_features = shape[1].cast<std::size_t>();
    require(n_rows <= kMostItems && n_features <= kMostItems, "a sparse X can have at most ",
            kMostItems, " rows and features");
    const Array<std::int64_t> starts(X.attr("indptr"));
    const Array<std::int32_t> indices(X.attr("indices"));
    const Array<double> values(X.attr("data"));
    held_ = py::make_tuple(starts, indices, values);
    return SparseView(format == "csr" ? Compressed::kRows : Compressed::kColumns, n_rows,
                      n_features, span_of(starts), span_of(indices), span_of(values));
  }

  py::object held_;
  TableView view_;
};

}  // namespace hornbeam::python
