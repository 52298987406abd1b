// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <cstddef>
#include <numbers>

#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam::detail {

struct QuadraturePoint {
  double position;
  double weight;
};

/// The cosine on [0, pi] by its series, since the C library's last bit varies between platforms.
inline double cosine(double angle) {
  double sum = 1;
  for (int power = 24; power > 0; power -= 2)
    sum = 1 - (sum * angle * angle / (power * (power - 1)));
  return sum;
}

/// One of the `n_points` whose weighted sum is the exact integral of any polynomial of a degree
/// below `2 * n_points`.
inline QuadraturePoint gauss_legendre_point(std::size_t index, std::size_t n_points) {
  constexpr int kNewtonSteps = 6;  // The first guess has two digits, and each step doubles them.
  const auto n = static_cast<double>(n_points);
  double root = cosine(std::numbers::pi * (static_cast<double>(index) + 0.75) / (n + 0.5));
  double slope = 0;
  for (int step = 0; step < kNewtonSteps; ++step) {
    double lower = 1;
    double legendre = root;
    for (std::size_t degree = 1; degree < n_points; ++degree) {
      const auto k = static_cast<double>(degree);
      const double higher = (((2 * k) + 1) * root * legendre - k * lower) / (k + 1);
      lower = legendre;
      legendre = higher;
    }
    slope = n * (lower - root * legendre) / ((1 - root) * (1 + root));
    root -= legendre / slope;
  }
  return {(1 - root) / 2, 1 / ((1 - root) * (1 + root) * slope * slope)};
}

}  // namespace hornbeam::detail
