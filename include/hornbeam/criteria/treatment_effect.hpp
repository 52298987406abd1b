// The effect of a treatment of any kind, by a regression or an instrument within each node.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "hornbeam/criteria/additive_criterion.hpp"

namespace hornbeam {

/// A node's value is cov(z, y) / cov(z, w). The side data is the treatment w, and then the
/// instrument z if there is one; else z is w. It takes z for randomised: `grow_causal_forest` first
/// removes what the features explain.
struct TreatmentEffect final : AdditiveCriterion<TreatmentEffect, 5> {
  static constexpr std::size_t kBalancedStatistic = 0;

  static Sums statistics(const Row& row) {
    const double w = row.side_data[0];
    const double z = row.side_data[row.side_data.size() - 1];
    return {z, w, row.y, z * w, z * row.y};
  }

  static double value(const Totals& totals) {
    const double z = totals.mean(0);
    const double with_w = totals.sum(3) - (z * totals.sum(1));
    const double with_y = totals.sum(4) - (z * totals.sum(2));
    // Where z does not vary, rounding alone is left of the covariance.
    return select(std::abs(with_w) > 0x1p-46 * std::abs(totals.sum(3)), with_y / with_w, kNaN);
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool estimates_y() const override { return false; }
  [[nodiscard]] std::vector<std::string> output_names() const override { return {"effect"}; }

  void check(const Targets& targets) const override {
    require(targets.n_outputs == 1, "TreatmentEffect takes one output, but y has ",
            targets.n_outputs);
    require(targets.n_side_columns() == 1 || targets.n_side_columns() == 2,
            "TreatmentEffect needs side_data: the treatment, and then any instrument, but got ",
            targets.n_side_columns(), " columns");
  }
};

}  // namespace hornbeam
