// The effect of a treatment.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/math.hpp"

namespace hornbeam {

/// Parts rows by how a randomised treatment changes y. The side data is 1 for a treated row and 0
/// for a control. Nodes predict the mean of the treated less that of the controls.
class Uplift final : public AdditiveCriterion<Uplift, 4> {
 public:
  /// Each child keeps at least this weight of treated rows, and of controls.
  explicit Uplift(double min_per_arm = 20) : min_per_arm_(min_per_arm) {
    require(min_per_arm > 0, "Uplift's min_per_arm must be positive, but is ", min_per_arm);
  }

  static Sums statistics(const Row& row) {
    const double treated = row.side_data[0];
    return {treated, treated * row.y, 1 - treated, (1 - treated) * row.y};
  }

  static double value(const Totals& totals) {
    return (totals.sum(kTreatedY) / totals.sum(kTreated)) -
           (totals.sum(kControlY) / totals.sum(kControl));
  }

  /// The variance of the effect between the two sides.
  [[nodiscard]] double gain(const Totals& left, const Totals& right) const {
    const double weight = left.weight() + right.weight();
    const double difference = value(left) - value(right);
    const double thinnest = std::min(thinner_arm(left), thinner_arm(right));
    return select(thinnest >= min_per_arm_,
                  (left.weight() / weight) * (right.weight() / weight) * difference * difference,
                  -kInfinity);
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool estimates_y() const override { return false; }

  void check(const Targets& targets) const override {
    require(targets.n_outputs == 1, "Uplift takes one output, but y has ", targets.n_outputs);
    require(targets.n_side_columns() == 1,
            "Uplift needs one column of side_data, 1 for treated rows and 0 for controls, but got ",
            targets.n_side_columns(), " columns");
    std::array<bool, 2> has_arm{};
    for (std::size_t row = 0; row < targets.n_rows(); ++row) {
      const double arm = targets.side_data[row];
      require(arm == 0 || arm == 1,
              "Uplift's side_data must be 1 for treated rows and 0 for controls, but row ", row,
              " has ", arm);
      has_arm[arm == 1 ? 1 : 0] |= targets.weights.empty() || targets.weights[row] > 0;
    }
    require(has_arm[0] && has_arm[1], "Uplift needs both arms, but side_data has no ",
            has_arm[0] ? "treated row" : "control");
  }

  /// Weights that were scaled to a sum of 1 would silently leave every tree a single leaf.
  void check_weights_as_counts(const Targets& targets) const override {
    std::array<double, 2> n_rows{};
    std::array<double, 2> weights{};
    for (std::size_t row = 0; row < targets.weights.size(); ++row) {
      const std::size_t arm = targets.side_data[row] == 1 ? 1 : 0;
      n_rows[arm] += targets.weights[row] > 0 ? 1 : 0;
      weights[arm] += targets.weights[row];
    }
    const double lighter = std::ranges::min(weights);
    require(lighter >= 2 * min_per_arm_ || std::ranges::min(n_rows) < 2 * min_per_arm_,
            "Uplift counts rows by their weight, and one arm weighs only ", lighter,
            ", so no split can leave min_per_arm=", min_per_arm_,
            " on both sides. Scale the weights to a mean of 1, or lower min_per_arm");
  }

 private:
  static constexpr std::size_t kTreated = 0;
  static constexpr std::size_t kTreatedY = 1;
  static constexpr std::size_t kControl = 2;
  static constexpr std::size_t kControlY = 3;

  static double thinner_arm(const Totals& side) {
    return std::min(side.sum(kTreated), side.sum(kControl));
  }

  double min_per_arm_;
};

}  // namespace hornbeam
