// Walks rows of a sparse table down a tree together.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/sparse_view.hpp"
#include "hornbeam/detail/model/splits.hpp"

namespace hornbeam::detail {

/// Trees of sparse tables are long chains, which most rows follow as zeros. So a set of rows takes
/// each step as one, and only those that store the step's feature are looked at.
class SparseWalk {
 public:
  static constexpr std::size_t kMostRows = 64;

  /// Writes the leaves of up to `kMostRows` from `first_row` on. `X` is compressed by rows.
  void walk(const Splits& splits, const SparseView& X, std::size_t first_row,
            std::span<LeafIndex> leaves) {
    storing_.resize(X.n_features());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      for (const std::int32_t feature : X.line(first_row + i).indices) {
        storing_[static_cast<std::size_t>(feature)] |= RowSet{1} << i;
      }
    }
    waiting_.assign(1, {splits.root(), ~RowSet{0} >> (kMostRows - leaves.size())});
    while (!waiting_.empty()) {
      RowsAtNode group = waiting_.back();
      waiting_.pop_back();
      while (!is_leaf(group.at)) group = advance(splits, X, first_row, group);
      for_each_row(group.rows, [&](std::size_t i) { leaves[i] = leaf_of(group.at); });
    }
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      for (const std::int32_t feature : X.line(first_row + i).indices) {
        storing_[static_cast<std::size_t>(feature)] = 0;
      }
    }
  }

 private:
  using RowSet = std::uint64_t;

  struct RowsAtNode {
    Link at;
    RowSet rows;
  };

  template <class Use>
  static void for_each_row(RowSet rows, const Use& use) {
    for (; rows != 0; rows &= rows - 1) use(static_cast<std::size_t>(std::countr_zero(rows)));
  }

  /// Takes a step. If the rows part, those that leave the way of zeros wait.
  RowsAtNode advance(const Splits& splits, const SparseView& X, std::size_t first_row,
                     RowsAtNode group) {
    RowSet storing = 0;
    const Link for_zeros = splits.next(group.at, [&](std::size_t feature) {
      storing = storing_[feature] & group.rows;
      return 0.0;
    });
    RowsAtNode leaving{for_zeros, 0};
    for_each_row(storing, [&](std::size_t i) {
      const Link to =
          splits.next(group.at, [&](std::size_t feature) { return X(first_row + i, feature); });
      if (to != for_zeros) leaving = {to, leaving.rows | (RowSet{1} << i)};
    });
    if (leaving.rows == group.rows) return leaving;
    if (leaving.rows != 0) waiting_.push_back(leaving);
    return {for_zeros, group.rows ^ leaving.rows};
  }

  std::vector<RowSet> storing_;  ///< For each feature, the rows that store it.
  std::vector<RowsAtNode> waiting_;
};

}  // namespace hornbeam::detail
