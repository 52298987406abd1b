// The pinball loss.
#pragma once

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/criteria/pinball_criterion.hpp"

namespace hornbeam {

/// Nodes predict the least target at or below which `level` of their weight lies.
class Quantile final : public detail::PinballCriterion<Quantile> {
 public:
  static constexpr double kScale = 1;

  explicit Quantile(double level = 0.5) : level_(level) {
    require(level > 0 && level < 1, "Quantile's level must lie strictly between 0 and 1, but is ",
            level);
  }

  [[nodiscard]] double quantile_level() const { return level_; }
  static double choose(detail::SortedTargets::Minimisers quantiles) { return quantiles.lowest; }

 private:
  double level_;
};

}  // namespace hornbeam
