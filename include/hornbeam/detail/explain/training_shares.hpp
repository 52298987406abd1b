// How a tree's training weight divided at each split.
#pragma once

#include <cstddef>
#include <vector>

#include "hornbeam/detail/model/compact_tree.hpp"

namespace hornbeam::detail {

/// A number for each node, found by the Link to it.
class ByLink {
 public:
  void assign(const CompactTree& tree, double number) {
    n_leaves_ = static_cast<std::ptrdiff_t>(tree.n_leaves());
    numbers_.assign(tree.n_nodes(), number);
  }

  double& operator[](Link link) { return numbers_[static_cast<std::size_t>(n_leaves_ + link)]; }

 private:
  std::ptrdiff_t n_leaves_ = 0;
  std::vector<double> numbers_;
};

/// Gives each node but the root its share of its parent's weight.
inline void find_training_shares(const CompactTree& tree, ByLink& shares) {
  shares.assign(tree, 0);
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
