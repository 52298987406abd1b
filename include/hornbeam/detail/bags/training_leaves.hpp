// Finds again where a tree's training rows went.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/bags/leaf_checksum.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/traversal/leaf_finder.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam::detail {

/// The leaf of each row of `X`, which if sparse is compressed by rows. Another table is refused, as
/// it does not fill the leaves as training did.
inline std::vector<LeafIndex> training_leaves(const SharedTree& tree, const TableView& X,
                                              std::span<const Role> roles, Job& job) {
  constexpr std::size_t kRowsAtOnce = 4096;
  std::vector<LeafIndex> leaves(X.n_rows());
  LeafFinder finder(X, {&tree, 1});
  for (std::size_t first = 0; first < leaves.size(); first += kRowsAtOnce) {
    finder.select(first, std::min(kRowsAtOnce, leaves.size() - first));
    std::ranges::copy(finder.find(0), &leaves[first]);
    job.checkpoint();
  }
  std::uint64_t checksum = 0;
  for (std::size_t row = 0; row < leaves.size(); ++row) {
    checksum += roles[row] == Role::kFills ? checksum_of_leaf(leaves[row]) : 0;
  }
  check_training_leaves(tree->compact(), checksum);
  return leaves;
}

}  // namespace hornbeam::detail
