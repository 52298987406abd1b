// Finds again where a tree's training rows went.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/detail/traversal/leaf_finder.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// The leaf of each row of `X`, which if sparse is compressed by rows. `weights` are the rows'
/// weights in this tree. Another table is refused, as it does not fill the leaves as training did.
inline std::vector<NodeId> training_leaves(const Tree& tree, const TableView& X,
                                           std::span<const double> weights, Job& job) {
  constexpr std::size_t kRowsAtOnce = 4096;
  std::vector<NodeId> leaves(X.n_rows());
  LeafFinder finder(X);
  for (std::size_t first = 0; first < leaves.size(); first += kRowsAtOnce) {
    const std::size_t size = std::min(kRowsAtOnce, leaves.size() - first);
    finder.select(first, size, 1);
    std::ranges::copy(finder.find(tree), &leaves[first]);
    job.checkpoint();
  }
  std::vector<std::uint32_t> n_rows(tree.n_nodes());
  for (std::size_t row = 0; row < leaves.size(); ++row) {
    n_rows[leaves[row]] += weights[row] > 0 ? 1U : 0U;
  }
  for (NodeId node = 0; node < tree.n_nodes(); ++node) {
    require(!tree.is_leaf(node) || n_rows[node] == tree.stats(node).n_rows,
            "X must be the table that all trees were grown on, with its rows in the same order");
  }
  return leaves;
}

}  // namespace hornbeam::detail
