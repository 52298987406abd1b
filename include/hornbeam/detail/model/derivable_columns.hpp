// Finds which statistics of a tree's splits follow from its leaves.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/model/split_statistics.hpp"

namespace hornbeam::detail {

/// How closely a derived number must match a given one to stand in for it.
enum class Match : std::uint8_t { kExactly, kUpToRounding };

/// Compares each split with the mixture of its children. No criterion has to declare anything: a
/// user's variance loses the same columns as the built-in one, and a median keeps all of them.
class DerivableColumns {
 public:
  DerivableColumns(const Shape& shape, std::size_t n_leaves)
      : has_shares_(shape.is_classifier()),
        mixture_(shape),
        values_{ValueTable(shape), ValueTable(shape)} {
    for (auto& stats : stats_) stats.reserve(n_leaves);
    for (ValueTable& values : values_) values.reserve(n_leaves);
    gains_.reserve(n_leaves);
  }

  /// Takes the nodes in preorder. A leaf has no gain.
  void add(const NodeStats& stats, ValueView value, std::optional<double> gain) {
    stats_[gain ? 0 : 1].push_back(stats);
    values_[gain ? 0 : 1].push_back(value);
    if (gain) gains_.push_back(*gain);
  }

  /// Stores the columns that do not follow from the leaves. `splits` are in preorder.
  [[gnu::flatten]] void keep_others(std::span<const Split> splits, Match match,
                                    SplitStatistics& kept) {
    require(gains_.size() == splits.size(), "all splits need statistics, or none");
    is_exact_ = match == Match::kExactly;
    kept.reserve(splits.size(), find(splits));
    for (std::size_t at = splits.size(); kept.derived != kAllColumns && at-- > 0;) {
      kept.push_back(stats_[0][at], values_[0][at], gains_[at]);
    }
  }

 private:
  ColumnSet find(std::span<const Split> splits) {
    // A branch between leaves and splits would be missed every other time.
    const auto node = [](const auto& both, Link link) {
      return both[is_leaf(link) ? 1 : 0][static_cast<std::size_t>(std::max(link, ~link))];
    };
    constexpr ColumnSet kGainByMixture = 2 * kGainColumn;
    const double root_weight = stats_[0][0].weight;
    ColumnSet found = kAllColumns | kGainByMixture;
    const auto compare = [&](ColumnSet column, double given, double derived, double slack) {
      if (!matches(given, derived, slack)) found &= ~column;
    };
    for (std::size_t at = 0; at < splits.size(); ++at) {
      const auto [to_left, to_right] = splits[at].children;
      const NodeStats own = stats_[0][at];
      const NodeStats left = node(stats_, to_left);
      const NodeStats right = node(stats_, to_right);
      if (own.n_rows != left.n_rows + right.n_rows) found &= ~kRowsColumn;
      compare(kWeightColumn, own.weight, left.weight + right.weight, own.weight / 1e10);
      const double slack = slack_of_loss(own.impurity * own.weight / root_weight);
      compare(kGainColumn, gains_[at], gain_by_impurities(own, left, right, root_weight), slack);
      if ((found & (kValueColumn | kImpurityColumn)) == 0) continue;

      const std::array sides{node(values_, to_left), node(values_, to_right)};
      mixture_.mix(left, sides[0], right, sides[1]);
      compare(kImpurityColumn, own.impurity, mixture_.stats().impurity,
              slack_of_loss(own.impurity));
      compare(kGainByMixture, gains_[at], mixture_.gain(root_weight), slack);
      // Each slot is held to its own scale in this node, which no outlier elsewhere can widen.
      for_each_slot_of_both(values_[0][at], mixture_.value(), [&](auto slot, double a, double b) {
        const double scale = has_shares_ ? a : sides[0].numbers[slot] - sides[1].numbers[slot];
        compare(kValueColumn, a, b, (std::abs(scale) / 1e10) + (std::abs(a) / 1e15));
      });
    }
    const ColumnSet gains = (found & kImpurityColumn) != 0 ? found / 2 : found;
    return (found & (kGainColumn - 1)) | (gains & kGainColumn);
  }

  /// A NaN never matches, as its bits depend on the processor and on the order of operands.
  [[nodiscard]] bool matches(double given, double derived, double slack) const {
    if (is_exact_) return given == derived && std::signbit(given) == std::signbit(derived);
    return std::abs(given - derived) <= slack || given == derived;
  }

  /// For a loss on the scale of `own`. A node of nearly equal targets has lost digits, so it gets
  /// more slack, but only where that is also nothing beside the root.
  [[nodiscard]] double slack_of_loss(double own) const {
    return (std::abs(own) / 1e9) +
           std::min(std::abs(own) / 1e5, std::abs(stats_[0][0].impurity) / 1e11);
  }

  bool is_exact_ = true;
  bool has_shares_;  ///< Other values list every slot.
  Mixture mixture_;
  std::array<std::vector<NodeStats>, 2> stats_;  ///< Of the splits, and of the leaves.
  std::array<ValueTable, 2> values_;
  std::vector<double> gains_;
};

}  // namespace hornbeam::detail
