// Poisson deviance.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"

namespace hornbeam {

/// Half the Poisson deviance, averaged over outputs. Nodes predict their mean.
struct Poisson final : AdditiveCriterion<Poisson, kDynamic> {
  static constexpr bool kConvex = true;

  static void statistics(const Row& row, std::span<double> out) {
    std::ranges::copy(row.targets, out.begin());
  }

  /// A side without any count is refused: it would predict a rate of 0.
  static double side_score(const Totals& side) {
    double score = 0;
    for (std::size_t k = 0; k < side.size(); ++k) {
      score += select(side.sum(k) > 0, side.sum(k) * log(side.mean(k)), -kInfinity);
    }
    return score / static_cast<double>(side.size());
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    if (rows.size() == 1) return 0;
    const std::size_t n_outputs = rows.targets().n_outputs;
    double impurity = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      const auto [mean, weight] = detail::weighted_mean(rows, output);
      if (mean <= 0) continue;
      const double loss = detail::weighted_loss(
          rows, output,
          [mean = mean](double y) HORNBEAM_FLATTEN { return detail::x_log_x(y / mean); });
      impurity += std::max(mean * loss / weight, 0.0);
    }
    return impurity / static_cast<double>(n_outputs);
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> means) const override {
    detail::mean_value(rows, means);
    return {rows.weight(), node_impurity(rows), Criterion::have_same_targets(rows)};
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool needs_values_checked() const override { return false; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override { return false; }

  void check(const Targets& targets) const override {
    const auto [lowest, highest] = std::ranges::minmax(targets.y);
    require(lowest >= 0,
            "Some value(s) of y are negative which is not allowed for Poisson regression.");
    require(highest > 0,
            "Sum of y is not strictly positive which is necessary for Poisson regression.");
  }
};

}  // namespace hornbeam
