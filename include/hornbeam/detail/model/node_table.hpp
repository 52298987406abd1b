// A tree written out node by node, with all that explains it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/model/value_table.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// About 70 bytes a node, so it is made when it is asked for and then dropped.
struct NodeTable {
  struct Node {
    NodeStats stats{};
    SplitRule rule{};  ///< Of a split.
    double gain = 0;   ///< A split's improvement times its share of the root's weight.
    NodeId right = 0;  ///< 0 in a leaf.

    [[nodiscard]] bool is_leaf() const { return right == 0; }
  };

  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  const Node& operator[](NodeId node) const { return nodes[node]; }
  [[nodiscard]] ValueView value(NodeId node) const { return reversed_values[size() - 1 - node]; }

  std::vector<Node> nodes;     ///< In preorder.
  ValueTable reversed_values;  ///< The last node's first, as children are known before parents.
};

}  // namespace hornbeam::detail
