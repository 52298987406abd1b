// Tells a tree's training rows from others, by how they fill its leaves.
#pragma once

#include <cstdint>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/model/compact_tree.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

inline std::uint64_t checksum_of_leaf(LeafIndex leaf) { return Random(leaf).next(); }

/// `checksum` is the sum of `checksum_of_leaf` over the rows that filled the tree's leaves.
inline void check_training_leaves(const CompactTree& tree, std::uint64_t checksum) {
  LeafIndex leaf = 0;
  for (const NodeStats& stats : tree.leaf_statistics.unpack()) {
    checksum -= stats.n_rows * checksum_of_leaf(leaf++);
  }
  require(checksum == 0,
          "X must be the table that all trees were grown on, with its rows in the same order");
}

}  // namespace hornbeam::detail
