// A node as prediction reads it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace hornbeam::detail {

/// A node's number in preorder: the root is 0, and a left child follows its parent.
using NodeId = std::uint32_t;

/// A node's place among its tree's steps: the root is 0, and a right child follows the left.
using StepIndex = std::uint32_t;

/// An integer that orders as a double does. Comparing two leaves the answer in the carry flag, from
/// where one instruction adds it to a place.
using OrderKey = std::uint64_t;

inline constexpr OrderKey kGapKey = 0;

constexpr OrderKey order_key(double value) {
  const auto bits = std::bit_cast<OrderKey>(value + 0.0);  // Adding zero turns -0 into 0.
  const OrderKey key = bits ^ ((0 - (bits >> 63)) | (OrderKey{1} << 63));
  return value == value ? key : kGapKey;  // NOLINT(misc-redundant-expression)
}

constexpr double value_of_key(OrderKey key) {
  return std::bit_cast<double>(key ^ (((key >> 63) - 1) | (OrderKey{1} << 63)));
}

/// Holds nothing that only explains a node, so that four share a cache line. A leaf leads back to
/// itself, which lets rows walk side by side without asking who has arrived.
struct Step {
  OrderKey threshold;  ///< In a leaf, the complement of its NodeId, which is above all values.
  std::uint32_t input : 31;  ///< A feature, or n_features plus the index of a LevelOrder.
  std::uint32_t gaps_go_right : 1;
  StepIndex left;

  static Step leaf(NodeId node, StepIndex place) { return {~OrderKey{node}, 0, 0, place}; }

  [[nodiscard]] bool is_leaf() const { return ~threshold >> 32 == 0; }
  [[nodiscard]] NodeId leaf_id() const { return static_cast<NodeId>(~threshold); }

  /// Subtracting 1 wraps a gap's key around from the lowest to the highest.
  [[nodiscard]] StepIndex follow(OrderKey key) const {
    return left + static_cast<StepIndex>(threshold - gaps_go_right < key - gaps_go_right);
  }

  [[nodiscard]] StepIndex follow_value(OrderKey no_gap) const {
    return left + static_cast<StepIndex>(threshold < no_gap);
  }
};

}  // namespace hornbeam::detail
