// The scan for criteria that score cuts of the rows themselves.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/detail/splitters/candidate_selector.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// The least that each side of a split must hold.
struct LeafLimits {
  std::size_t n_rows = 1;
  double weight = 0;
};

/// One arrangement of a node's rows and the cuts to score in it.
struct OrderedCuts {
  std::span<const std::uint32_t> order;  ///< Positions in the node.
  Cuts cuts;
  const CandidateId* ids;
};

class OrderedScan {
 public:
  /// Calls `score(OrderedCuts)` with the missing values last and, if there are any, again with them
  /// first.
  template <class Score>
  void scan(const Rows& node, std::span<const SortKey> sorted, std::size_t n_missing,
            LeafLimits limits, CandidateId trial, const Score& score) {
    offer(arrange(node, sorted, 0, limits, trial), score);
    if (n_missing > 0) offer(arrange(node, sorted, n_missing, limits, trial | kMissingLeft), score);
  }

 private:
  template <class Score>
  static void offer(const OrderedCuts& arranged, const Score& score) {
    if (!arranged.cuts.empty()) score(arranged);
  }

  /// Moves the last `n_moved` rows to the front.
  OrderedCuts arrange(const Rows& node, std::span<const SortKey> sorted, std::size_t n_moved,
                      LeafLimits limits, CandidateId trial) {
    const std::size_t n = sorted.size();
    const std::span<std::uint32_t> order(order_.take(n), n);
    for (std::size_t i = 0; i < n_moved; ++i) order[i] = position_of(sorted[n - n_moved + i]);
    for (std::size_t i = n_moved; i < n; ++i) order[i] = position_of(sorted[i - n_moved]);

    const std::size_t first = std::max(rows_needed(node, order.begin(), limits), n_moved + 1);
    const std::size_t n_right = rows_needed(node, order.rbegin(), limits);
    std::uint32_t* cuts = cuts_.take(n);
    CandidateId* ids = ids_.take(n + CandidateSelector::kPadding);
    std::size_t n_cuts = 0;
    for (std::size_t cut = first; cut + n_right <= n; ++cut) {
      const Rank rank = rank_of(sorted[cut - n_moved - 1]);
      cuts[n_cuts] = static_cast<std::uint32_t>(cut);
      ids[n_cuts] = trial | id_of_rank(rank);
      n_cuts += rank != rank_of(sorted[cut - n_moved]) ? 1 : 0;
    }
    return {order, {cuts, n_cuts}, ids};
  }

  template <class Positions>
  static std::size_t rows_needed(const Rows& node, Positions position, LeafLimits limits) {
    std::size_t n_rows = 0;
    for (double weight = 0; weight < limits.weight && n_rows < node.size(); ++n_rows) {
      weight += node[*position++].weight;
    }
    return std::max(n_rows, limits.n_rows);
  }

  Scratch<std::uint32_t> order_;
  Scratch<std::uint32_t> cuts_;
  Scratch<CandidateId> ids_;
};

}  // namespace hornbeam::detail
