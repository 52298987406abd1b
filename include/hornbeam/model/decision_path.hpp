// The nodes that rows pass on their way to a leaf.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// Row r passes the nodes from `starts[r]` up to `starts[r + 1]`, as in a CSR matrix. Nodes are
/// numbered through the whole forest, tree after tree.
struct DecisionPaths {
  std::vector<std::int64_t> starts{0};
  std::vector<std::int64_t> nodes{};
};

namespace detail {

/// By node, a split's right child: the node after the leaf that completes its left subtree.
inline std::vector<NodeId> right_children(const CompactTree& tree) {
  std::vector<NodeId> rights(tree.n_nodes());
  std::vector<NodeId> waiting;
  NodeId node = 0;
  for (LeafIndex leaf = 0; leaf + 1 < tree.n_leaves(); ++leaf) {
    while (node < tree.node_of(leaf)) waiting.push_back(node++);
    rights[waiting.back()] = ++node;
    waiting.pop_back();
  }
  return rights;
}

}  // namespace detail

inline DecisionPaths decision_paths(const Forest& forest, const TableView& X,
                                    const Execution& execution = {}) {
  const std::vector<NodeId> leaves = forest.apply(X, execution);
  detail::Job job(execution);
  std::vector<std::vector<NodeId>> rights_by_tree;
  for (const detail::SharedTree& tree : forest.trees()) {
    rights_by_tree.push_back(detail::right_children(tree->compact()));
    job.checkpoint();
  }
  DecisionPaths paths;
  for (auto leaf = leaves.begin(); leaf != leaves.end();) {
    std::int64_t first_node = 0;
    for (const std::vector<NodeId>& rights : rights_by_tree) {
      // In preorder, a leaf lies under the right child exactly if its number is no smaller.
      for (NodeId node = 0; node != *leaf; node = *leaf >= rights[node] ? rights[node] : node + 1) {
        paths.nodes.push_back(first_node + node);
      }
      paths.nodes.push_back(first_node + *leaf++);
      first_node += static_cast<std::int64_t>(rights.size());
    }
    paths.starts.push_back(static_cast<std::int64_t>(paths.nodes.size()));
    job.checkpoint();
  }
  return paths;
}

}  // namespace hornbeam
