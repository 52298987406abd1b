// A split as prediction reads it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam::detail {

/// A leaf's number among its tree's leaves, from left to right.
using LeafIndex = std::uint32_t;

/// Where a walk goes on: a place that is not negative, or the complement of a LeafIndex.
using Link = std::int32_t;

constexpr bool is_leaf(Link link) { return link < 0; }
constexpr Link link_to_leaf(LeafIndex leaf) { return ~static_cast<Link>(leaf); }
constexpr LeafIndex leaf_of(Link link) { return static_cast<LeafIndex>(~link); }

/// Something for each node of a tree, found by the Link to it.
template <class T>
class ByLink {
 public:
  void assign(std::size_t n_splits, const T& item) {
    n_leaves_ = static_cast<std::ptrdiff_t>(n_splits) + 1;
    items_.assign((2 * n_splits) + 1, item);
  }

  T& operator[](Link link) { return items_[static_cast<std::size_t>(n_leaves_ + link)]; }
  const T& operator[](Link link) const {
    return items_[static_cast<std::size_t>(n_leaves_ + link)];
  }

 private:
  std::ptrdiff_t n_leaves_ = 0;
  std::vector<T> items_;
};

/// Twenty bytes. Leaves take none: a split names them itself.
class Split {
 public:
  Split() = default;

  /// An input is a feature, or the count of features plus the index of a LevelOrder.
  Split(std::uint32_t input, double threshold, bool missing_left)
      : children{},
        threshold_(std::bit_cast<Halves>(threshold + 0.0)),  // Adding zero turns -0 into 0.
        input_(input | (missing_left ? 0 : kMissingRight)) {}

  [[nodiscard]] double threshold() const { return std::bit_cast<double>(threshold_); }
  [[nodiscard]] std::uint32_t input() const { return input_ & ~kMissingRight; }
  [[nodiscard]] bool missing_left() const { return input_ < kMissingRight; }

  void set_input(std::uint32_t input) { input_ = input | (input_ & kMissingRight); }

  [[nodiscard]] bool sends_right(double value) const {
    const bool is_above = value > threshold();
    const bool is_missing = value != value;  // NOLINT(misc-redundant-expression)
    const bool missing_right = !missing_left();
    return is_above | (is_missing & missing_right);  // NOLINT(*-implicit-bool-*): no branch
  }

  /// The left and the right one. A split comes before those below it.
  std::array<Link, 2> children;

 private:
  using Halves = std::array<std::uint32_t, 2>;  ///< A double would ask for padding.
  static constexpr std::uint32_t kMissingRight = 1U << 31;

  Halves threshold_;
  std::uint32_t input_;
};

}  // namespace hornbeam::detail
