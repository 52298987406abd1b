// How a tree's training weight divided at each split.
#pragma once

#include "hornbeam/detail/model/compact_tree.hpp"

namespace hornbeam::detail {

/// Gives each node but the root its share of its parent's weight.
inline void find_training_shares(const CompactTree& tree, ByLink<double>& shares) {
  shares.assign(tree.splits.size(), 0);
  LeafIndex leaf = 0;
  for (const NodeStats& stats : tree.leaf_statistics.unpack())
    shares[link_to_leaf(leaf++)] = stats.weight;
  for (auto at = static_cast<Link>(tree.splits.size()); at-- > 0;) {
    const auto [left, right] = tree.splits[at].children;
    const double weight = shares[at] = shares[left] + shares[right];
    for (const Link child : {left, right})
      shares[child] = weight > 0 ? shares[child] / weight : 0.5;
  }
}

}  // namespace hornbeam::detail
