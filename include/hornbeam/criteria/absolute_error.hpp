// Absolute error.
#pragma once

#include "hornbeam/detail/criteria/pinball_criterion.hpp"

namespace hornbeam {

/// The mean distance from a node's weighted median, which is what the node predicts.
struct AbsoluteError final : detail::PinballCriterion<AbsoluteError> {
  static constexpr double kScale = 2;

  static double quantile_level() { return 0.5; }

  static double choose(detail::SortedTargets::Minimisers medians) {
    return (medians.lowest / 2) + (medians.highest / 2);
  }
};

}  // namespace hornbeam
