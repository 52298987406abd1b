// How several parameters must move to cancel their gradients.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/gradients/node_gradients.hpp"

namespace hornbeam::detail {

class InverseJacobian {
 public:
  /// Takes finite differences at a value, by steps that suit each parameter's slope. Returns false
  /// if the Jacobian is singular.
  bool find(NodeGradients& gradients, std::span<double> value, std::span<const double> slopes) {
    k_ = value.size();
    const std::span<const Residual> residuals = gradients.at(value);
    centre_.assign(residuals.begin(), residuals.end());
    const auto unit_of = [&](std::size_t j) { return centre_[j].size / std::abs(slopes[j]); };
    numbers_.assign(2 * k_ * k_, 0.0);
    for (std::size_t j = 0; j < k_; ++j) {
      if (!std::isnormal(unit_of(j))) return false;
      value[j] += std::max(0x1p-20 * unit_of(j), 0x1p-44 * std::abs(value[j]));
      const std::span<const Residual> moved = gradients.at(value);
      const double step = std::exchange(value[j], centre_[j].at) - centre_[j].at;
      // In these units the diagonal is near 1, so a small pivot tells.
      for (std::size_t i = 0; i < k_; ++i)
        row(i)[j] = (moved[i].mean - centre_[i].mean) / centre_[i].size * (unit_of(j) / step);
      row(j)[k_ + j] = 1 / centre_[j].size;
    }
    if (!eliminate()) return false;
    for (std::size_t i = 0; i < k_; ++i) {
      for (double& number : row(i)) number *= unit_of(i);
    }
    return true;
  }

  /// Gives one element of its product with the vector of `element(j)`.
  template <class Element>
  [[nodiscard]] double times(std::size_t i, const Element& element) const {
    double sum = 0;
    for (std::size_t j = 0; j < k_; ++j) sum += numbers_[(2 * k_ * i) + k_ + j] * element(j);
    return sum;
  }

 private:
  std::span<double> row(std::size_t i) { return {&numbers_[2 * k_ * i], 2 * k_}; }

  /// Gauss-Jordan, with partial pivoting.
  bool eliminate() {
    constexpr double kLeastPivot = 1e-8;
    for (std::size_t j = 0; j < k_; ++j) {
      for (std::size_t i = j + 1; i < k_; ++i) {
        if (std::abs(row(i)[j]) > std::abs(row(j)[j])) std::ranges::swap_ranges(row(i), row(j));
      }
      const double pivot = row(j)[j];
      if (!(std::abs(pivot) > kLeastPivot)) return false;
      for (double& number : row(j)) number /= pivot;
      for (std::size_t i = 0; i < k_; ++i) {
        const double factor = row(i)[j];
        for (std::size_t at = j; i != j && factor != 0 && at < 2 * k_; ++at)
          row(i)[at] -= factor * row(j)[at];
      }
    }
    return std::ranges::all_of(numbers_, [](double number) { return std::isfinite(number); });
  }

  std::size_t k_ = 0;
  std::vector<Residual> centre_;
  std::vector<double> numbers_;  ///< Each row has the Jacobian's, and then the inverse's.
};

}  // namespace hornbeam::detail
