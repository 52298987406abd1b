// The nodes that rows pass on their way to a leaf.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// Row r passes the nodes from `starts[r]` up to `starts[r + 1]`, as in a CSR matrix. Nodes are
/// numbered through the whole forest, tree after tree.
struct DecisionPaths {
  std::vector<std::int64_t> starts{0};
  std::vector<std::int64_t> nodes{};
};

inline DecisionPaths decision_paths(const Forest& forest, const TableView& X,
                                    const Execution& execution = {}) {
  const std::vector<NodeId> leaves = forest.apply(X, execution);
  DecisionPaths paths;
  Job job(execution);
  for (auto leaf = leaves.begin(); leaf != leaves.end();) {
    std::int64_t first_node = 0;
    for (const SharedTree& tree : forest.trees()) {
      // In preorder, a leaf lies under the right child exactly if its number is no smaller.
      for (NodeId node = 0; node != *leaf;) {
        paths.nodes.push_back(first_node + node);
        node = *leaf >= tree->right(node) ? tree->right(node) : Tree::left(node);
      }
      paths.nodes.push_back(first_node + *leaf++);
      first_node += static_cast<std::int64_t>(tree->n_nodes());
    }
    paths.starts.push_back(static_cast<std::int64_t>(paths.nodes.size()));
    job.checkpoint();
  }
  return paths;
}

}  // namespace hornbeam
