// The direction in which the levels of a category differ most.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/levels/observations.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

/// The first principal component of the levels' means, each weighted by its level. The means are
/// kept sparse, since thousands of levels may each hold a few of thousands of classes.
class PrincipalAxis {
 public:
  /// Observations that are not classes must be centred.
  explicit PrincipalAxis(const Observations& observed)
      : means_(observed.n_dimensions), variances_(observed.n_dimensions) {
    std::vector<double> sums(observed.n_dimensions);
    std::vector<std::size_t> touched;
    double total = 0;
    for (const double weight : observed.weights) total += weight;

    for (std::size_t level = 0; level < observed.n_levels(); ++level) {
      double share = 0;
      for (std::size_t i = observed.starts[level]; i < observed.starts[level + 1]; ++i) {
        const double own = observed.weights[i] / total;
        share += own;
        observed.for_each_entry(i, [&](std::size_t k, double x) {
          if (sums[k] == 0) touched.push_back(k);
          sums[k] += own * x;
          variances_[k] += own * x * x;
        });
      }
      for (const std::size_t k : touched) {
        if (sums[k] == 0) continue;
        means_[k] += sums[k];
        entries_.push_back({k, std::exchange(sums[k], 0.0) / share});
      }
      touched.clear();
      levels_.push_back({share, entries_.size()});
    }
    for (std::size_t k = 0; k < means_.size(); ++k) variances_[k] -= means_[k] * means_[k];
  }

  /// With all dimensions in their own units, as Gini and squared error count them.
  [[nodiscard]] std::vector<double> unscaled() const {
    return iterate(std::vector<double>(means_.size(), 1.0));
  }

  /// With each dimension scaled by its spread, so that a small one counts as much as a large one.
  [[nodiscard]] std::vector<double> scaled() const {
    constexpr double kLeastVariance = 1e-150;
    std::vector<double> precisions = variances_;
    for (double& each : precisions) each = each > kLeastVariance ? 1 / each : 0;
    return iterate(precisions);
  }

 private:
  struct Entry {
    std::size_t dimension;
    double mean;
  };

  struct Level {
    double share;
    std::size_t end;  ///< Of its entries.
  };

  /// A fixed count of power iterations from a fixed start keeps the result the same everywhere.
  [[nodiscard]] std::vector<double> iterate(std::span<const double> precisions) const {
    constexpr int kIterations = 16;
    Random random(0);
    std::vector<double> axis(means_.size());
    for (std::size_t k = 0; k < axis.size(); ++k) {
      axis[k] = (random.uniform() - 0.5) * std::sqrt(precisions[k]);
    }
    std::vector<double> next(axis.size());
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      multiply_by_covariance(axis, next);
      double largest = 0;
      for (std::size_t k = 0; k < axis.size(); ++k) {
        largest = std::max(largest, std::abs(next[k] *= precisions[k]));
      }
      if (!std::isnormal(largest)) break;
      for (std::size_t k = 0; k < axis.size(); ++k) axis[k] = next[k] / largest;
    }
    return axis;
  }

  void multiply_by_covariance(std::span<const double> axis, std::span<double> product) const {
    double centre = 0;
    for (std::size_t k = 0; k < axis.size(); ++k) centre += axis[k] * means_[k];
    std::ranges::fill(product, 0.0);
    std::size_t first = 0;
    for (const Level& level : levels_) {
      const std::span own = std::span(entries_).subspan(first, level.end - first);
      double distance = -centre;
      for (const Entry& entry : own) distance += axis[entry.dimension] * entry.mean;
      for (const Entry& entry : own)
        product[entry.dimension] += level.share * distance * entry.mean;
      first = level.end;
    }
  }

  std::vector<double> means_;
  std::vector<double> variances_;
  std::vector<Entry> entries_;
  std::vector<Level> levels_;
};

}  // namespace hornbeam::detail
