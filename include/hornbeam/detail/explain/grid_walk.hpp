// Sends rows down a tree with some of their features set to every point of a grid.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "hornbeam/detail/explain/grid_points.hpp"
#include "hornbeam/detail/model/compact_tree.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A node, and the rows that reach it, each with the same points.
struct GridVisit {
  PointSet points;
  const std::uint32_t* rows;
  std::uint32_t n_rows;
  Link node;
};

/// A split on a feature of the grid divides the points, and any other the rows. So each node is
/// visited once for all of them.
///
/// The walk goes level by level. Most nodes see few rows, and depth first each would wait for its
/// parent and for a mispredicted branch.
class GridWalk {
 public:
  /// Calls `use(visits of leaves)` for each level. `read(row, feature)` gives a value.
  template <class Read, class Use>
  void walk(const CompactTree& tree, const GridPoints& grid, std::uint32_t n_rows, const Read& read,
            const Use& use) {
    const Splits& splits = tree.splits;
    load_into_cache(std::as_bytes(splits.all()), n_rows);
    load_into_cache(
        tree.n_means() > 0 ? std::as_bytes(std::span(tree.leaf_totals)) : tree.leaf_values.bytes(),
        n_rows);
    std::uint32_t* all_rows = levels_[0].rows.take(n_rows);
    std::iota(all_rows, all_rows + n_rows, 0U);
    const GridVisit root{grid.all(), all_rows, n_rows, splits.root()};
    std::span visits(&root, 1);
    if (is_leaf(root.node)) return use(visits);
    std::size_t n_visiting_rows = n_rows;
    for (std::size_t depth = 1; !visits.empty(); ++depth) {
      Level& next = levels_[depth % 2];
      GridVisit* const first_inner = next.inner.take(2 * visits.size());
      GridVisit* const first_leaf = leaves_.take(2 * visits.size());
      GridVisit* inner = first_inner;
      GridVisit* leaves = first_leaf;
      std::uint32_t* rows = next.rows.take(2 * std::exchange(n_visiting_rows, 0));
      // Writes the child to both lists, and keeps it in one or none: a branch would be a guess.
      const auto add = [&](Link child, PointSet points, const std::uint32_t* first,
                           std::uint32_t size, bool is_reached) {
        const auto n_copies = static_cast<std::size_t>(is_reached);
        const std::size_t n_leaves = n_copies & static_cast<std::size_t>(is_leaf(child));
        __builtin_prefetch(splits.all().data() + std::max(child, 0));
        *inner = {points, first, size, child};
        *leaves = {points, first, size, child};
        inner += n_copies - n_leaves;
        leaves += n_leaves;
        n_visiting_rows += size * (n_copies - n_leaves);
      };
      for (const GridVisit& at : visits) {
        const Split split = splits[at.node];
        if (grid.has(splits.feature(split))) {
          const PointSet left = grid.left_of(splits, splits[at.node], at.points);
          const PointSet right = at.points.without(left);
          add(split.children[0], left, rows, at.n_rows, !left.is_empty());
          add(split.children[1], right, rows, at.n_rows, !right.is_empty());
          rows = std::copy_n(at.rows, at.n_rows, rows);
        } else {
          std::uint32_t* right = rows + at.n_rows;
          const std::uint32_t n_right =
              divide(splits, split, {at.rows, at.n_rows}, read, rows, right);
          add(split.children[0], at.points, rows, at.n_rows - n_right, n_right < at.n_rows);
          add(split.children[1], at.points, right, n_right, n_right > 0);
          rows = right + n_right;
        }
      }
      use(std::span<const GridVisit>(first_leaf, leaves));
      visits = {first_inner, inner};
    }
  }

 private:
  struct Level {
    Scratch<GridVisit> inner;
    Scratch<std::uint32_t> rows;
  };

  /// Reading a tree in order is far faster than waiting for each node, if much of it will be
  /// visited. These are real loads, as a processor drops most of a long run of prefetches.
  static void load_into_cache(std::span<const std::byte> bytes, std::size_t n_rows) {
    constexpr std::size_t kLine = 64;
    constexpr std::size_t kMostLinesPerRow = 16;
    if (bytes.size() > kLine * kMostLinesPerRow * n_rows) return;
    const volatile std::byte* memory = bytes.data();
    for (std::size_t at = 0; at < bytes.size(); at += kLine) [[maybe_unused]]
      const std::byte loaded = memory[at];
  }

  /// Returns how many went right.
  template <class Read>
  static std::uint32_t divide(const Splits& splits, const Split& split,
                              std::span<const std::uint32_t> rows, const Read read,
                              std::uint32_t* __restrict left, std::uint32_t* __restrict right) {
    std::size_t n_right = 0;
    for (const std::uint32_t row : rows) {
      const auto goes_right = static_cast<std::size_t>(
          splits.sends_right(split, [&](std::size_t feature) { return read(row, feature); }));
      *left = right[n_right] = row;
      left += 1 - goes_right;
      n_right += goes_right;
    }
    return static_cast<std::uint32_t>(n_right);
  }

  std::array<Level, 2> levels_;
  Scratch<GridVisit> leaves_;
};

}  // namespace hornbeam::detail
