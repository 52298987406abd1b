// Tweedie's deviance for powers above 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "hornbeam/criteria/additive_criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/criteria/mean_value.hpp"
#include "hornbeam/detail/formula/exp.hpp"

namespace hornbeam::detail {

/// A law's `potential` is a convex function whose second derivative is y^-power. Half the deviance
/// of a group from its mean is its mean potential less the potential of its mean.
struct GammaLaw {
  static double power() { return 2; }
  static double potential(double y) { return -log(y); }
};

/// For any power but 1 and 2.
class PowerLaw {
 public:
  explicit PowerLaw(double power) : power_(power), factor_(1 / ((1 - power) * (2 - power))) {}

  [[nodiscard]] double power() const { return power_; }
  [[nodiscard]] double potential(double y) const { return factor_ * exp((2 - power_) * log(y)); }

 private:
  double power_;
  double factor_;
};

/// Half the deviance under a law, averaged over outputs. Nodes predict their mean.
template <class Law>
class PowerDeviance final : public AdditiveCriterion<PowerDeviance<Law>, kDynamic> {
 public:
  static constexpr bool kConvex = true;

  explicit PowerDeviance(Law law) : law_(law) {}

  static void statistics(const Row& row, std::span<double> out) {
    std::ranges::copy(row.targets, out.begin());
  }

  /// A side of zeros is refused: any other target is infinitely far from a prediction of 0.
  [[nodiscard]] double side_score(const Totals& side) const {
    double score = 0;
    for (std::size_t k = 0; k < side.size(); ++k) {
      score += select(side.sum(k) > 0, side.weight() * law_.potential(side.mean(k)), -kInfinity);
    }
    return score / static_cast<double>(side.size());
  }

  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    if (rows.size() == 1) return 0;
    const std::size_t n_outputs = rows.targets().n_outputs;
    double impurity = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      const auto [mean, weight] = weighted_mean(rows, output);
      const double at_mean = law_.potential(mean);
      const double loss = weighted_loss(
          rows, output,
          [law = law_, at_mean](double y) HORNBEAM_FLATTEN { return law.potential(y) - at_mean; });
      impurity += std::max(loss / weight, 0.0);
    }
    return impurity / static_cast<double>(n_outputs);
  }

  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> means) const override {
    mean_value(rows, means);
    return {rows.weight(), node_impurity(rows), Criterion::have_same_targets(rows)};
  }

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override { return false; }

  void check(const Targets& targets) const override {
    constexpr double kLargestExponent = 350;  // Leaves room for the largest weight.
    const double power = law_.power();
    const bool allows_zero = power < 2;
    for (std::size_t i = 0; i < targets.y.size(); ++i) {
      const double y = targets.y[i];
      if (y == 0 && allows_zero) continue;
      require(y > 0, "Tweedie with power ", power, " needs y ", allows_zero ? ">=" : ">",
              " 0, but row ", i / targets.n_outputs, " has ", y);
      require(std::abs((2 - power) * log(y)) < kLargestExponent, "Tweedie with power ", power,
              " cannot raise ", y, " in row ", i / targets.n_outputs,
              " to its power in a double; rescale y");
    }
    require(std::ranges::max(targets.y) > 0, "Tweedie needs a positive y, but all are 0");
  }

 private:
  Law law_;
};

}  // namespace hornbeam::detail
