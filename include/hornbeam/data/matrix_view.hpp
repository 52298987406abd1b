// A dense table in the caller's memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "hornbeam/data/require.hpp"

namespace hornbeam {

namespace detail {

template <class T>
concept FeatureValue = std::same_as<T, float> || std::same_as<T, double>;

}  // namespace detail

/// Rows and columns of float or double, which are not copied. NaN is a missing value.
class MatrixView {
 public:
  /// Row-major.
  template <detail::FeatureValue T>
  MatrixView(const T* values, std::size_t n_rows, std::size_t n_features)
      : MatrixView(values, n_rows, n_features, static_cast<std::ptrdiff_t>(n_features), 1) {}

  /// Any layout. Strides count values, not bytes.
  template <detail::FeatureValue T>
  MatrixView(const T* values, std::size_t n_rows, std::size_t n_features, std::ptrdiff_t row_stride,
             std::ptrdiff_t feature_stride)
      : values_(values),
        n_rows_(n_rows),
        n_features_(n_features),
        row_stride_(row_stride),
        feature_stride_(feature_stride),
        is_float_(std::is_same_v<T, float>) {
    require(values != nullptr || n_rows == 0 || n_features == 0, "X points to no values");
  }

  [[nodiscard]] std::size_t n_rows() const { return n_rows_; }
  [[nodiscard]] std::size_t n_features() const { return n_features_; }
  [[nodiscard]] std::ptrdiff_t row_stride() const { return row_stride_; }
  [[nodiscard]] std::ptrdiff_t feature_stride() const { return feature_stride_; }

  [[nodiscard]] std::ptrdiff_t offset(std::size_t row, std::size_t feature) const {
    return (static_cast<std::ptrdiff_t>(row) * row_stride_) +
           (static_cast<std::ptrdiff_t>(feature) * feature_stride_);
  }

  /// Calls `use` with the first value's address, as `const float*` or `const double*`.
  template <class Use>
  decltype(auto) with_values(const Use& use) const {
    if (is_float_) return use(static_cast<const float*>(values_));
    return use(static_cast<const double*>(values_));
  }

  double operator()(std::size_t row, std::size_t feature) const {
    return with_values([&](const auto* values) -> double { return values[offset(row, feature)]; });
  }

 private:
  const void* values_;
  std::size_t n_rows_;
  std::size_t n_features_;
  std::ptrdiff_t row_stride_;
  std::ptrdiff_t feature_stride_;
  bool is_float_;
};

}  // namespace hornbeam
