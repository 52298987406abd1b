// Tweedie's family of deviances.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>

#include "hornbeam/criteria/poisson.hpp"
#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/detail/criteria/block_criterion.hpp"
#include "hornbeam/detail/criteria/power_deviance.hpp"

namespace hornbeam {

/// For targets whose variance grows as their mean to a power: 0 is SquaredError, 1 Poisson and 2
/// gamma; between 1 and 2 they may be exactly 0. Nodes predict their mean.
///
/// It hands each call to the criterion for its power, whose loop then needs no branch.
class Tweedie final : public detail::BlockCriterion {
 public:
  explicit Tweedie(double power = 1.5) : loss_(loss_for(power)) {}

  [[nodiscard]] Task task() const override { return Task::kRegression; }
  [[nodiscard]] bool needs_values_checked() const override { return false; }
  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override { return false; }
  void check(const Targets& targets) const override { loss_->check(targets); }
  [[nodiscard]] detail::AdditiveTraits traits() const override { return loss_->traits(); }

  [[nodiscard]] std::size_t n_statistics(const Targets& targets) const override {
    return loss_->n_statistics(targets);
  }
  void write_statistics(const Rows& rows, std::span<double> statistics) const override {
    loss_->write_statistics(rows, statistics);
  }
  void score_splits(const detail::TotalsBlock& left, const detail::TotalsBlock& right,
                    std::span<double> scores) const override {
    loss_->score_splits(left, right, scores);
  }
  void score_groups(const detail::TotalsBlock& groups, std::span<double> answers) const override {
    loss_->score_groups(groups, answers);
  }
  void write_values(const detail::TotalsBlock& groups, std::span<double> values) const override {
    loss_->write_values(groups, values);
  }
  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    return loss_->node_impurity(rows);
  }
  [[nodiscard]] NodeSummary summarize(const Rows& rows, std::span<double> value) const override {
    return loss_->summarize(rows, value);
  }

 private:
  static std::shared_ptr<const detail::BlockCriterion> loss_for(double power) {
    // The general formula loses its digits next to 1 and 2, where steps of 0.1 tend to land.
    const auto is_near = [power](double pole) { return std::abs(power - pole) < 1e-6; };
    if (power == 0) return std::make_shared<SquaredError>();
    if (is_near(1)) return std::make_shared<Poisson>();
    if (is_near(2)) {
      return std::make_shared<detail::PowerDeviance<detail::GammaLaw>>(detail::GammaLaw());
    }
    require(power > 1 && std::isfinite(power),
            "Tweedie's power must be 0, or finite and at least 1, but is ", power);
    return std::make_shared<detail::PowerDeviance<detail::PowerLaw>>(detail::PowerLaw(power));
  }

  std::shared_ptr<const detail::BlockCriterion> loss_;
};

}  // namespace hornbeam
