// The influence of a point on a function of means: how fast the value changes as the means move
// towards the point.
//
// It is measured by a short step in that very direction. Such means are a mixture of real ones, so
// no formula leaves its domain, and large slopes in single statistics never have to cancel.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/criteria/totals.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// The share of the way that is gone. Curvature errs by about this, and rounding by its inverse.
inline constexpr double kInfluenceStep = 0x1p-14;

inline double step_towards(double mean, double point) {
  return mean + (kInfluenceStep * (point - mean));
}

inline double influence_of(double stepped_value, double value) {
  return (stepped_value - value) / kInfluenceStep;
}

/// One thread's. A `Formula` has `write_values`, as a BlockCriterion does.
class Influences {
 public:
  /// Writes `width` numbers for each row of a node; zeros if the node's value is undefined, or if
  /// only rounding moves it. `statistics` has `k` for each row of the table.
  template <class Formula>
  void of_rows(const Formula& formula, const double* statistics, std::size_t k, const Rows& node,
               std::size_t width, std::span<double> out) {
    constexpr std::size_t kRowsAtOnce = 2048;
    const double weight = find_means(statistics, k, node);
    bool is_defined = true;
    bool moves = false;
    for (std::size_t first = 0; first < node.size(); first += kRowsAtOnce) {
      const auto rows = node.indices().subspan(first, std::min(kRowsAtOnce, node.size() - first));
      // The node itself fills the rest of the last vector.
      const std::size_t size = (rows.size() + 8) & ~std::size_t{7};
      double* totals = totals_.take((1 + k) * size);
      std::fill_n(totals, size, weight);
      for (std::size_t j = 0; j < k; ++j) {
        const std::span sums(totals + ((1 + j) * size), size);
        for (std::size_t i = 0; i < rows.size(); ++i) sums[i] = statistics[(rows[i] * k) + j];
        std::ranges::fill(sums.subspan(rows.size()), means_[j]);
      }
      vectorized([=, means = means_.data()] {
        for (std::size_t j = 0; j < k; ++j) {
          tabulate({totals + ((1 + j) * size), size},
                   [=, mean = means[j]](std::size_t, double own) {
                     return weight * step_towards(mean, own);
                   });
        }
      });
      double* values = values_.take(size * width);
      formula.write_values({totals, size, size, k}, {values, size * width});
      for (std::size_t j = 0; j < width; ++j) {
        const double value = values[(rows.size() * width) + j];
        const double rounding = 0x1p-50 * std::abs(value) / kInfluenceStep;
        for (std::size_t at = j; at < rows.size() * width; at += width) {
          const double influence = out[(first * width) + at] = influence_of(values[at], value);
          is_defined &= std::isfinite(influence);
          moves |= std::abs(influence) > rounding;
        }
      }
    }
    if (!is_defined || !moves) std::ranges::fill(out, 0.0);
  }

  /// Of the node that `of_rows` last had.
  [[nodiscard]] double mean(std::size_t statistic) const { return means_[statistic]; }

  /// Writes the gain of each split: the variance between its sides' influences on their node.
  template <class Formula>
  void score_splits(const Formula& formula, const TotalsBlock& left, const TotalsBlock& right,
                    std::size_t width, std::span<double> gains) {
    const std::size_t n = gains.size();
    const std::size_t k = left.n_statistics;
    double* totals = totals_.take((1 + k) * 2 * n);  // Stepped to the left, then to the right.
    for (std::size_t i = 0; i < n; ++i) {
      const double weight = totals[i] = totals[n + i] = left[i].weight() + right[i].weight();
      for (std::size_t j = 0; j < k; ++j) {
        const double mean = (left[i].sum(j) + right[i].sum(j)) / weight;
        totals[((1 + j) * 2 * n) + i] = weight * step_towards(mean, left[i].mean(j));
        totals[((1 + j) * 2 * n) + n + i] = weight * step_towards(mean, right[i].mean(j));
      }
    }
    double* values = values_.take(2 * n * width);
    formula.write_values({totals, 2 * n, 2 * n, k}, {values, 2 * n * width});
    for (std::size_t i = 0; i < n; ++i) {
      double squares = 0;
      for (std::size_t at = i * width; at < (i + 1) * width; ++at) {
        const double distance = influence_of(values[at], values[(n * width) + at]);
        squares += distance * distance / static_cast<double>(width);
      }
      const double gain =
          squares * (left[i].weight() / totals[i]) * (right[i].weight() / totals[i]);
      gains[i] = gain < kInfinity ? gain : -kInfinity;
    }
  }

 private:
  /// As distances from the first row, so that a statistic which never varies is never stepped.
  /// Returns the weight.
  double find_means(const double* statistics, std::size_t k, const Rows& node) {
    const std::span<const RowIndex> rows = node.indices();
    double* weights = values_.take(rows.size());
    double weight = 0;
    for (std::size_t i = 0; i < rows.size(); ++i)
      weight += weights[i] = node.source().weights[rows[i]];
    const double* first = statistics + (rows[0] * k);
    double* means = means_.take(k);
    for (std::size_t j = 0; j < k; j += 2) {
      const std::size_t next = std::min(j + 1, k - 1);
      Pair sums{};
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double* own = statistics + (rows[i] * k);
        sums += (Pair{own[j], own[next]} - Pair{first[j], first[next]}) * weights[i];
      }
      means[j] = first[j] + (sums[0] / weight);
      means[next] = first[next] + (sums[1] / weight);
    }
    return weight;
  }

  Scratch<double> means_;
  Scratch<double> totals_;
  Scratch<double> values_;
};

}  // namespace hornbeam::detail
