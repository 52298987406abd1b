// Hellinger distance.
#pragma once

#include <cmath>

#include "hornbeam/criteria/additive_criterion.hpp"

namespace hornbeam {

/// How differently a split divides each of two classes. It ignores their sizes, so a rare class
/// counts as much as a common one. Nodes predict the class shares.
struct Hellinger final : AdditiveCriterion<Hellinger, 2> {
  static Sums statistics(const Row& row) { return {1 - row.y, row.y}; }

  static double gain(const Totals& left, const Totals& right) {
    const double zeros = left.sum(0) + right.sum(0);
    const double ones = left.sum(1) + right.sum(1);
    const auto squared_difference = [zeros, ones](const Totals& side) {
      const double difference = std::sqrt(side.sum(0) / zeros) - std::sqrt(side.sum(1) / ones);
      return difference * difference;
    };
    return std::sqrt(squared_difference(left) + squared_difference(right));
  }

  [[nodiscard]] Task task() const override { return Task::kClassification; }

  void check(const Targets& targets) const override {
    require(targets.n_outputs == 1, "Hellinger takes one output, but y has ", targets.n_outputs);
    require(targets.n_slots() <= 2, "Hellinger compares two classes, but y has ",
            targets.n_slots());
  }
};

}  // namespace hornbeam
