// What is known of each level of a category: weighted vectors, one for each row or group of rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/support/no_contraction.hpp"

namespace hornbeam::detail {

/// Observations lie level after level. Each has `n_entries` numbers: all its dimensions, or else a
/// 1 in each of the dimensions that it lists, which stand for classes.
struct Observations {
  std::span<const std::uint32_t> starts;  ///< Of each level's observations, and then their end.
  std::span<const double> weights;
  std::span<const std::uint32_t> n_rows{};  ///< Behind each observation; empty if that is 1.

  std::size_t n_dimensions = 1;
  std::size_t n_entries = 1;
  std::vector<double> values{};
  std::vector<std::uint32_t> listed_dimensions{};

  [[nodiscard]] std::size_t n_levels() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t size() const { return weights.size(); }
  [[nodiscard]] double rows_behind(std::size_t i) const { return n_rows.empty() ? 1 : n_rows[i]; }

  /// Calls `use(dimension, value)` for the entries of one observation.
  template <class Use>
  void for_each_entry(std::size_t i, const Use& use) const {
    for (std::size_t k = 0; k < n_entries; ++k) {
      const std::size_t at = (i * n_entries) + k;
      listed_dimensions.empty() ? use(k, values[at]) : use(listed_dimensions[at], 1.0);
    }
  }

  /// Each observation's distance along a direction, as observations of one dimension.
  [[nodiscard]] Observations along(std::span<const double> direction) const {
    Observations projected{starts, weights, n_rows};
    projected.values.resize(size());
    for (std::size_t i = 0; i < size(); ++i) {
      for_each_entry(i, [&](std::size_t k, double x) { projected.values[i] += direction[k] * x; });
    }
    projected.centre();
    return projected;
  }

  /// Gives each dimension of `values` the mean 0, which also stands in for what is not finite, and
  /// scales all alike so that they can be squared.
  void centre() {
    double largest = 0;
    for (const double x : values)
      largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
    const double scale = std::isnormal(largest) ? 1 / largest : 1;
    for (std::size_t k = 0; k < n_dimensions; ++k) {
      double weight = 0;
      double sum = 0;
      for (std::size_t i = 0; i < size(); ++i) {
        const double x = values[(i * n_dimensions) + k];
        if (!std::isfinite(x)) continue;
        weight += weights[i];
        sum += weights[i] * (scale * x);
      }
      const double mean = sum / weight;
      for (std::size_t i = 0; i < size(); ++i) {
        double& x = values[(i * n_dimensions) + k];
        x = std::isfinite(x) ? (scale * x) - mean : 0;
      }
    }
  }

  /// Replaces the values of one dimension by their centred ranks, on which no outlier has a hold.
  void rank() {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    for (double& x : values) {
      const auto n_below = std::ranges::lower_bound(sorted, x) - sorted.begin();
      x = static_cast<double>(n_below + (std::ranges::upper_bound(sorted, x) - sorted.begin()));
    }
    centre();
  }

  /// Each level's weighted mean. For one dimension only.
  [[nodiscard]] std::vector<double> level_means() const {
    std::vector<double> means(n_levels());
    for (std::size_t level = 0; level < n_levels(); ++level) {
      double weight = 0;
      double sum = 0;
      for (std::size_t i = starts[level]; i < starts[level + 1]; ++i) {
        weight += weights[i];
        sum += weights[i] * values[i];
      }
      means[level] = sum / weight;
    }
    return means;
  }
};

}  // namespace hornbeam::detail
