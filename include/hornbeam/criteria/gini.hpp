// Gini impurity.
#pragma once

#include <limits>

#include "hornbeam/criteria/class_criterion.hpp"

namespace hornbeam {

/// The chance that two rows drawn from a node differ in class.
struct Gini final : ClassCriterion<Gini> {
  static constexpr bool kQuadratic = true;

  static double term(double class_weight) { return class_weight * class_weight; }

  /// The addition changes only a weight of 0, whose loss it makes 0 and not NaN.
  static double loss(double weight, double terms) {
    return weight - (terms / (weight + std::numeric_limits<double>::min()));
  }
};

}  // namespace hornbeam
