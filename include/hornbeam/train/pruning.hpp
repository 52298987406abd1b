// Minimal cost-complexity pruning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam {

/// Step i is taken from `alphas[i]` on, and leaves `impurities[i]` in the leaves, each weighed by
/// its share of the rows' weight. The first step prunes nothing, and the last leaves the root.
struct PruningPath {
  std::vector<double> alphas;
  std::vector<double> impurities;
};

namespace detail {

/// Splits that are pruned together, at the alpha that equals their mean gain.
struct WeakLink {
  double alpha;
  double gain;
  double n_splits;

  bool operator<(const WeakLink& other) const { return alpha < other.alpha; }
};

/// Works upwards: a split joins those below it that gain more on average, as they cannot outlive
/// it. Sets each split's alpha, and returns the steps of the path in no order.
inline std::vector<WeakLink> find_weak_links(const NodeTable& nodes,
                                             std::vector<double>& alpha_of_node) {
  alpha_of_node.assign(nodes.size(), 0.0);
  std::vector<std::vector<WeakLink>> heaps;  // One for each subtree whose parent is yet to come.
  for (NodeId node = nodes.size(); node-- > 0;) {
    if (nodes[node].is_leaf()) {
      heaps.emplace_back();
      continue;
    }
    std::vector<WeakLink> smaller = std::move(heaps.back());
    heaps.pop_back();
    std::vector<WeakLink>& heap = heaps.back();
    if (smaller.size() > heap.size()) std::swap(smaller, heap);
    const auto push = [&heap](const WeakLink& link) {
      heap.push_back(link);
      std::push_heap(heap.begin(), heap.end());
    };
    std::ranges::for_each(smaller, push);

    WeakLink link{nodes[node].gain, nodes[node].gain, 1};
    while (!heap.empty() && heap.front().alpha >= link.alpha) {
      link.gain += heap.front().gain;
      link.n_splits += heap.front().n_splits;
      link.alpha = link.gain / link.n_splits;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    push(link);
    alpha_of_node[node] = link.alpha;
  }
  return std::move(heaps.front());
}

}  // namespace detail

inline PruningPath pruning_path(const Tree& tree) {
  double impurity = 0;
  const detail::NodeTable nodes = tree.compact().expand();
  for (const detail::NodeTable::Node& node : nodes.nodes) {
    if (node.is_leaf())
      impurity += node.stats.impurity * (node.stats.weight / nodes[0].stats.weight);
  }
  std::vector<double> alpha_of_node;
  std::vector<detail::WeakLink> links = detail::find_weak_links(nodes, alpha_of_node);
  std::ranges::sort(links, {}, [](const auto& link) { return std::pair(link.alpha, link.gain); });

  PruningPath path{{0.0}, {impurity}};
  for (const detail::WeakLink& link : links) {
    path.alphas.push_back(link.alpha);
    path.impurities.push_back(path.impurities.back() + link.gain);
  }
  return path;
}

/// The smallest subtree with the least impurity plus `alpha` for each leaf.
inline Tree prune(const Tree& tree, double alpha) {
  const detail::CompactTree& whole = tree.compact();
  const detail::NodeTable nodes = whole.expand();
  std::vector<double> alpha_of_node;
  detail::find_weak_links(nodes, alpha_of_node);
  detail::TreeWriter writer(whole.shape, whole.bag);
  for (std::vector<NodeId> waiting{0}; !waiting.empty();) {
    const NodeId id = waiting.back();
    const detail::NodeTable::Node& node = nodes[id];
    waiting.pop_back();
    if (node.is_leaf() || alpha_of_node[id] <= alpha) {
      writer.add_leaf(node.stats, nodes.value(id));
      continue;
    }
    writer.add_split(writer.copy_rule(node.rule, whole.splits.orders()), node.stats,
                     nodes.value(id), node.gain);
    waiting.insert(waiting.end(), {node.right, Tree::left(id)});
  }
  return std::move(writer).finish();
}

}  // namespace hornbeam
