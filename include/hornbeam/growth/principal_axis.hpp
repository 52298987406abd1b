// Lines up vectors along the direction in which they differ most.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/support/no_contraction.hpp"

namespace hornbeam {

/// Each of some weighted points, `width` numbers apiece, projected on their first principal
/// component. A fixed count of power iterations keeps the result the same everywhere.
inline std::vector<double> principal_scores(std::vector<double> points,
                                            std::span<const double> weights, std::size_t width) {
  constexpr int kIterations = 16;
  if (width == 1 || points.empty()) return points;
  const auto point = [&](std::size_t i) { return std::span(points).subspan(i * width, width); };
  const auto dot = [](std::span<const double> a, std::span<const double> b) {
    double sum = 0;  // std::inner_product would fuse its products and sums.
    for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
    return sum;
  };
  std::vector<double> axis(width);
  const auto sum_points = [&](const auto& factor_of) {
    std::ranges::fill(axis, 0.0);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      for (std::size_t k = 0; k < width; ++k) axis[k] += factor_of(i) * point(i)[k];
    }
  };

  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  sum_points([&](std::size_t i) { return weights[i] / total; });
  std::vector<double> scores(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (std::size_t k = 0; k < width; ++k) point(i)[k] -= axis[k];
    scores[i] = weights[i] / total * dot(point(i), point(i));
  }

  const auto farthest = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
  std::ranges::copy(point(farthest), axis.begin());
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const double size = std::abs(std::ranges::max(axis, {}, [](double x) { return std::abs(x); }));
    if (!(size > 0 && std::isfinite(size))) break;
    for (double& component : axis) component /= size;
    for (std::size_t i = 0; i < weights.size(); ++i) scores[i] = dot(point(i), axis);
    sum_points([&](std::size_t i) { return weights[i] / total * scores[i]; });
  }
  return scores;
}

}  // namespace hornbeam
