// Finds which statistics of a tree's splits follow from its leaves.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/model/mixture.hpp"
#include "hornbeam/detail/model/split.hpp"
#include "hornbeam/detail/model/split_statistics.hpp"

namespace hornbeam::detail {

/// How closely a derived number must match a given one to stand in for it.
enum class Match : std::uint8_t { kExactly, kUpToRounding };

/// Compares each split with the mixture of its children. No criterion has to declare anything: a
/// user's variance loses the same columns as the built-in one, and a median keeps all of them.
class DerivableColumns {
 public:
  /// `given` has every column, and `splits` are in preorder.
  DerivableColumns(const Shape& shape, std::span<const Split> splits, const SplitStatistics& given,
                   std::span<const NodeStats> leaves, const ValueTable& leaf_values, Match match)
      : is_exact_(match == Match::kExactly),
        has_shares_(shape.is_classifier()),
        root_{given.impurities[0], given.weights[0]} {
    const auto stats = [&](Link link) {
      const auto at = static_cast<std::size_t>(link);
      return is_leaf(link) ? leaves[leaf_of(link)]
                           : NodeStats{given.impurities[at], given.weights[at], given.n_rows[at]};
    };
    const auto value = [&](Link link) {
      return is_leaf(link) ? leaf_values[leaf_of(link)]
                           : given.values[static_cast<std::size_t>(link)];
    };
    Mixture mixture(shape);
    for (std::size_t at = 0; at < splits.size(); ++at) {
      const auto [left, right] = splits[at].children;
      const NodeStats own = stats(static_cast<Link>(at));
      const NodeStats on_left = stats(left);
      const NodeStats on_right = stats(right);
      n_rows_ &= own.n_rows == on_left.n_rows + on_right.n_rows;
      weights_ &= matches(own.weight, on_left.weight + on_right.weight, own.weight / 1e10);
      const double gain = given.gains[at];
      const double slack = slack_of_loss(own.impurity * own.weight / root_.weight);
      gains_by_impurities_ =
          gains_by_impurities_ &&
          matches(gain, gain_by_impurities(own, on_left, on_right, root_.weight), slack);
      if (!values_ && !impurities_) continue;

      mixture.mix(on_left, value(left), on_right, value(right));
      impurities_ &= matches(own.impurity, mixture.stats().impurity, slack_of_loss(own.impurity));
      gains_by_mixture_ &= matches(gain, mixture.gain(root_.weight), slack);
      if (values_) compare_values(given.values[at], mixture.value(), value(left), value(right));
    }
  }

  [[nodiscard]] ColumnSet found() const {
    const bool gains = impurities_ ? gains_by_mixture_ : gains_by_impurities_;
    return (n_rows_ ? kRowsColumn : 0) | (weights_ ? kWeightColumn : 0) |
           (values_ ? kValueColumn : 0) | (impurities_ ? kImpurityColumn : 0) |
           (gains ? kGainColumn : 0);
  }

 private:
  /// A NaN never matches, as its bits depend on the processor and on the order of operands.
  [[nodiscard]] bool matches(double given, double derived, double slack) const {
    return given == derived ? !is_exact_ || std::signbit(given) == std::signbit(derived)
                            : !is_exact_ && std::abs(given - derived) <= slack;
  }

  /// For a loss on the scale of `own`. A node of nearly equal targets has lost digits, so it gets
  /// more slack, but only where that is also nothing beside the root.
  [[nodiscard]] double slack_of_loss(double own) const {
    return (std::abs(own) / 1e9) + std::min(std::abs(own) / 1e5, std::abs(root_.impurity) / 1e11);
  }

  /// Each slot is held to its own scale in this node, which no outlier elsewhere can widen.
  void compare_values(ValueView given, ValueView derived, ValueView left, ValueView right) {
    for_each_slot_of_both(given, derived, [&](std::uint32_t slot, double one, double other) {
      const double scale = has_shares_ ? one : left.numbers[slot] - right.numbers[slot];
      values_ &= matches(one, other, (std::abs(scale) / 1e10) + (std::abs(one) / 1e15));
    });
  }

  bool is_exact_;
  bool has_shares_;  ///< Other values list every slot.
  NodeStats root_;

  bool n_rows_ = true;
  bool weights_ = true;
  bool values_ = true;
  bool impurities_ = true;
  bool gains_by_mixture_ = true;
  bool gains_by_impurities_ = true;
};

}  // namespace hornbeam::detail
