// Shannon entropy, also known as log loss.
#pragma once

#include <numbers>

#include "hornbeam/criteria/class_criterion.hpp"
#include "hornbeam/criteria/math.hpp"

namespace hornbeam {

/// The entropy of a node's classes, in bits.
struct Entropy final : ClassCriterion<Entropy> {
  static constexpr bool kConvex = true;

  static double term(double class_weight) { return detail::x_log_x(class_weight); }

  static double loss(double weight, double terms) {
    return (detail::x_log_x(weight) - terms) * std::numbers::log2e;
  }
};

}  // namespace hornbeam
