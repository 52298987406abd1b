// A distribution over training rows, and its quantiles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/table_view.hpp"

namespace hornbeam::detail {

/// A share that is reached exactly must not be missed for the rounding of a sum.
inline constexpr double kNearlyAll = 1 - 1e-12;

/// One thread's weights for one prediction. Its work follows the rows that got weight.
class WeightedRows {
 public:
  explicit WeightedRows(std::size_t n_rows) : weights_(n_rows) {}

  /// Spreads a weight of 1 over `rows`, in proportion to `weight_of(row)`.
  template <class WeightOf>
  void add(std::span<const RowIndex> rows, const WeightOf& weight_of) {
    double total = 0;
    for (const RowIndex row : rows) total += weight_of(row);
    if (total == 0) return;
    for (const RowIndex row : rows) add_share(row, weight_of(row) / total);
  }

  /// Adds to each row the weight that it comes with.
  void add(std::span<const std::pair<RowIndex, double>> rows) {
    for (const auto& [row, weight] : rows) add_share(row, weight);
  }

  /// Lists the rows in order, each with its share of all weight. Then starts afresh.
  std::vector<std::pair<RowIndex, double>> take_shares() {
    double total = 0;
    for (const RowIndex row : weighted_) total += weights_[row];
    std::ranges::sort(weighted_);
    std::vector<std::pair<RowIndex, double>> shares;
    shares.reserve(weighted_.size());
    for (const RowIndex row : weighted_)
      shares.emplace_back(row, std::exchange(weights_[row], 0) / total);
    weighted_.clear();
    return shares;
  }

  /// For each column of `y` and its own run of `levels`, writes the least value with that share of
  /// the weight at or below it, or NaN if no row has weight. Then starts afresh.
  void take_quantiles(std::span<const double> y, std::span<const double> levels, double* out) {
    const std::size_t n_outputs = y.size() / weights_.size();
    const std::size_t n_levels = levels.size() / n_outputs;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      steps_.clear();
      for (const RowIndex row : weighted_) {
        steps_.emplace_back(y[(row * n_outputs) + output], weights_[row]);
      }
      std::ranges::sort(steps_);
      double total = 0;
      for (Step& step : steps_) step.second = total += step.second;
      for (const double level : levels.subspan(output * n_levels, n_levels)) {
        const auto step =
            std::ranges::lower_bound(steps_, level * total * kNearlyAll, {}, &Step::second);
        *out++ = step == steps_.end() ? kNaN : step->first;
      }
    }
    for (const RowIndex row : weighted_) weights_[row] = 0;
    weighted_.clear();
  }

 private:
  using Step = std::pair<double, double>;  ///< A value and its weight, then the weight up to it.

  void add_share(RowIndex row, double share) {
    if (share > 0 && weights_[row] == 0) weighted_.push_back(row);
    weights_[row] += share;
  }

  std::vector<double> weights_;
  std::vector<RowIndex> weighted_;
  std::vector<Step> steps_;
};

}  // namespace hornbeam::detail
