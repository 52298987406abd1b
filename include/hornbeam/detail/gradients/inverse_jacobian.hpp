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
  /// How far finite differences reach, in a parameter's natural units, and the least pivot that
  /// their rounding leaves credible.
  struct Reach {
    double step;
    double least_pivot;
  };
  static constexpr Reach kNear{0x1p-20, 1e-8};
  static constexpr Reach kFar{0x1p-2, 1e-13};  ///< For jumps, and for a nearly singular Jacobian.

  /// Takes finite differences at a value. Each parameter's natural unit is the size of its
  /// gradients over their slope. Returns false if the Jacobian is singular.
  bool find(NodeGradients& gradients, std::span<double> value, std::span<const double> slopes,
            std::span<const double> least_sizes, Reach reach) {
    k_ = value.size();
    const std::span<const Residual> residuals = gradients.at(value);
    centre_.assign(residuals.begin(), residuals.end());
    for (std::size_t j = 0; j < k_; ++j)
      centre_[j].size = std::max(centre_[j].size, least_sizes[j]);
    const auto unit_of = [&](std::size_t j) {
      return std::isnan(slopes[j]) ? 1 + std::abs(value[j]) : centre_[j].size / std::abs(slopes[j]);
    };
    numbers_.assign(2 * k_ * k_, 0.0);
    for (std::size_t j = 0; j < k_; ++j) {
      if (!std::isnormal(unit_of(j))) return false;
      value[j] += std::max(reach.step * unit_of(j), 0x1p-44 * std::abs(value[j]));
      const std::span<const Residual> moved = gradients.at(value);
      const double step = std::exchange(value[j], centre_[j].at) - centre_[j].at;
      // In these units the diagonal is near 1, so a small pivot tells.
      for (std::size_t i = 0; i < k_; ++i)
        row(i)[j] = (moved[i].mean - centre_[i].mean) / centre_[i].size * (unit_of(j) / step);
      row(j)[k_ + j] = 1 / centre_[j].size;
    }
    if (!eliminate(reach.least_pivot)) return false;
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
  bool eliminate(double least_pivot) {
    for (std::size_t j = 0; j < k_; ++j) {
      for (std::size_t i = j + 1; i < k_; ++i) {
        if (std::abs(row(i)[j]) > std::abs(row(j)[j])) std::ranges::swap_ranges(row(i), row(j));
      }
      const double pivot = row(j)[j];
      if (!(std::abs(pivot) > least_pivot)) return false;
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
