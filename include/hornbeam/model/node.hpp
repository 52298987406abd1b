// What a tree tells of its nodes.
#pragma once

#include <cstdint>

namespace hornbeam {

/// A node's number in preorder: the root is 0, and a left child follows its parent.
using NodeId = std::uint32_t;

/// The training rows that reached a node.
struct NodeStats {
  double impurity = 0;  ///< Per unit of weight; NaN for a criterion that only scores splits.
  double weight = 0;
  std::uint32_t n_rows = 0;  ///< Distinct rows, however often a bootstrap drew them.
};

/// The question that a node asks. A value up to the threshold goes left.
struct SplitRule {
  static constexpr std::int32_t kNumeric = -1;

  std::uint32_t feature = 0;
  double threshold = 0;
  bool missing_left = false;

  /// For a categorical feature, the tree's order of levels whose positions the threshold parts.
  std::int32_t order = kNumeric;

  [[nodiscard]] bool is_categorical() const { return order != kNumeric; }
  bool operator==(const SplitRule&) const = default;
};

}  // namespace hornbeam
