// Sends rows down a tree with some of their features set to every point of a grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "hornbeam/detail/model/compact_tree.hpp"
#include "hornbeam/detail/support/scratch.hpp"
#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam::detail {

/// A node is reached by some rows, each with the same points. A split on a feature of the grid
/// divides the points, and any other the rows. So each node is visited once for all of them.
class GridWalk {
 public:
  using Indices = std::span<std::uint32_t>;

  /// `points` has a row for each point, with a value for each of `features`.
  GridWalk(std::size_t n_features, std::span<const std::size_t> features,
           std::span<const double> points)
      : place_of_(n_features, kFixed), points_(points), width_(features.size()) {
    for (std::size_t place = 0; place < width_; ++place) place_of_[features[place]] = place;
  }

  /// Calls `use(leaf, rows, points)` for each leaf that is reached. `read(row, feature)` gives a
  /// value.
  template <class Read, class Use>
  void walk(const CompactTree& tree, std::size_t n_rows, const Read& read, const Use& use,
            Job& job) {
    constexpr std::size_t kLeavesPerCheckpoint = 4096;
    const Splits& splits = tree.splits;
    fetch(std::as_bytes(splits.all()), n_rows);
    fetch(tree.leaf_values.bytes(), n_rows);
    Visit* waiting = waiting_.take(splits.size() + 1);
    std::size_t n_waiting = 0;
    std::size_t n_leaves = 0;
    Visit at{splits.root(), numbered(rows_, n_rows), numbered(order_, points_.size() / width_)};
    while (true) {
      while (!is_leaf(at.node)) {
        const Split& split = splits[at.node];
        const std::size_t place = place_of_[splits.rule(split).feature];
        Visit right = at;
        if (place == kFixed) {
          right.rows = divide(at.rows, [&](std::size_t row) {
            return splits.sends_right(split,
                                      [&](std::size_t feature) { return read(row, feature); });
          });
        } else {
          right.points = divide(at.points, [&](std::size_t point) {
            return splits.sends_right(split,
                                      [&](auto) { return points_[(point * width_) + place]; });
          });
        }
        at.node = split.children[0];
        right.node = split.children[1];
        waiting[n_waiting] = right;
        n_waiting += right.is_empty() ? 0U : 1U;
        if (at.is_empty()) at = waiting[--n_waiting];
      }
      use(leaf_of(at.node), at.rows, at.points);
      if (++n_leaves % kLeavesPerCheckpoint == 0) job.checkpoint();
      if (n_waiting == 0) return;
      at = waiting[--n_waiting];
    }
  }

 private:
  static constexpr std::size_t kFixed = ~std::size_t{0};

  struct Visit {
    Link node;
    Indices rows;
    Indices points;

    [[nodiscard]] bool is_empty() const { return rows.size() * points.size() == 0; }
  };

  /// Reading a tree in order is far faster than waiting for each node, if most will be visited.
  static void fetch(std::span<const std::byte> bytes, std::size_t n_rows) {
    constexpr std::size_t kLine = 64;
    constexpr std::size_t kMostLinesPerRow = 16;
    if (bytes.size() > kLine * kMostLinesPerRow * n_rows) return;
    for (std::size_t at = 0; at < bytes.size(); at += kLine) __builtin_prefetch(&bytes[at], 0, 2);
  }

  static Indices numbered(Scratch<std::uint32_t>& memory, std::size_t size) {
    const Indices indices(memory.take(size), size);
    std::iota(indices.begin(), indices.end(), 0U);
    return indices;
  }

  /// Keeps those that go left, and returns the others. A list that a waiting node shares is only
  /// reordered.
  template <class GoesRight>
  static Indices divide(Indices& indices, const GoesRight& goes_right) {
    std::size_t n_left = 0;
    for (std::uint32_t& index : indices) {
      const std::uint32_t own = index;
      index = indices[n_left];
      indices[n_left] = own;
      n_left += goes_right(own) ? 0U : 1U;
    }
    const Indices right = indices.subspan(n_left);
    indices = indices.first(n_left);
    return right;
  }

  std::vector<std::size_t> place_of_;  ///< By feature, among those of the grid.
  std::span<const double> points_;
  std::size_t width_;
  Scratch<std::uint32_t> rows_;
  Scratch<std::uint32_t> order_;
  Scratch<Visit> waiting_;
};

}  // namespace hornbeam::detail
