// Walks rows of a sparse table down a tree together.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/sparse_view.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Trees of sparse tables are long chains, which most rows follow as zeros. So a set of rows takes
/// each step as one, and only those that store the step's feature are looked at.
class SparseWalk {
 public:
  static constexpr std::size_t kMostRows = 64;

  /// Writes the leaves of up to `kMostRows` from `first_row` on. `X` is compressed by rows.
  void walk(const Tree& tree, const SparseView& X, std::size_t first_row,
            std::span<NodeId> leaves) {
    storing_.resize(X.n_features());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      for (const std::int32_t feature : X.line(first_row + i).indices) {
        storing_[static_cast<std::size_t>(feature)] |= RowSet{1} << i;
      }
    }
    waiting_.assign(1, {0, ~RowSet{0} >> (kMostRows - leaves.size())});
    while (!waiting_.empty()) {
      Party party = waiting_.back();
      waiting_.pop_back();
      while (!tree.steps()[party.at].is_leaf()) party = advance(tree, X, first_row, party);
      for_each_row(party.rows,
                   [&](std::size_t i) { leaves[i] = tree.steps()[party.at].leaf_id(); });
    }
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      for (const std::int32_t feature : X.line(first_row + i).indices) {
        storing_[static_cast<std::size_t>(feature)] = 0;
      }
    }
  }

 private:
  using RowSet = std::uint64_t;

  struct Party {
    StepIndex at;
    RowSet rows;
  };

  template <class Use>
  static void for_each_row(RowSet rows, const Use& use) {
    for (; rows != 0; rows &= rows - 1) use(static_cast<std::size_t>(std::countr_zero(rows)));
  }

  /// Takes a step. If the party splits, those that leave the way of zeros wait.
  Party advance(const Tree& tree, const SparseView& X, std::size_t first_row, Party party) {
    RowSet storing = 0;
    const StepIndex for_zeros = tree.next(party.at, [&](std::size_t feature) {
      storing = storing_[feature] & party.rows;
      return 0.0;
    });
    Party leaving{for_zeros, 0};
    for_each_row(storing, [&](std::size_t i) {
      const StepIndex to =
          tree.next(party.at, [&](std::size_t feature) { return X(first_row + i, feature); });
      if (to != for_zeros) leaving = {to, leaving.rows | (RowSet{1} << i)};
    });
    if (leaving.rows == party.rows) return leaving;
    if (leaving.rows != 0) waiting_.push_back(leaving);
    return {for_zeros, party.rows ^ leaving.rows};
  }

  std::vector<RowSet> storing_;  ///< For each feature, the rows that store it.
  std::vector<Party> waiting_;
};

}  // namespace hornbeam::detail
