// What a splitter is asked, and what it answers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/criteria/math.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/ranks/ranker.hpp"

namespace hornbeam {

namespace detail {

/// The values that monotonic constraints leave to a node.
struct Bounds {
  double lower = -kInfinity;
  double upper = kInfinity;

  /// Whether children with these values rise (`direction` 1) or fall (-1), within the bounds.
  [[nodiscard]] bool admit(int direction, double left, double right) const {
    const bool is_within = std::min(left, right) >= lower && std::max(left, right) <= upper;
    const bool is_in_order = direction > 0 ? left <= right : left >= right;
    return is_within && is_in_order;
  }

  [[nodiscard]] double clamp(double value) const { return std::clamp(value, lower, upper); }

  /// The bounds of two children with these values, which meet midway between them.
  [[nodiscard]] std::array<Bounds, 2> divide(int direction, double left, double right) const {
    if (direction == 0) return {*this, *this};
    const double middle = (clamp(left) / 2) + (clamp(right) / 2);
    const Bounds below{lower, middle};
    const Bounds above{middle, upper};
    return direction > 0 ? std::array{below, above} : std::array{above, below};
  }
};

}  // namespace detail

/// A node that may yet be split.
struct Node {
  Rows rows{};  ///< By ascending index.

  /// Seeds the node's random numbers. It follows from the tree's seed and the path to the node, so
  /// a tree is the same in whatever order its nodes are split.
  std::uint64_t key = 0;

  std::uint32_t depth = 0;
  detail::Bounds bounds{};
  NodeSummary summary{};
};

struct SplitRecord {
  std::uint32_t feature = 0;
  double threshold = 0;  ///< Values up to it go left.
  bool missing_left = false;

  /// The gain per unit of the node's weight; -inf if there is no split to make.
  double improvement = -kInfinity;

  /// If set, ranks up to it go left, and the grower puts the threshold midway to the next value.
  std::optional<detail::Rank> last_left_rank{};

  [[nodiscard]] bool is_found() const { return improvement > -kInfinity; }

  [[nodiscard]] bool sends_left(double value) const {
    return (value <= threshold) | (std::isnan(value) & missing_left);
  }
};

}  // namespace hornbeam
