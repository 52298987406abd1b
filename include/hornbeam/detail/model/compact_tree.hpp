// What a Tree is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/leaf_statistics.hpp"
#include "hornbeam/detail/model/leaf_values.hpp"
#include "hornbeam/detail/model/node_table.hpp"
#include "hornbeam/detail/model/packed_integers.hpp"
#include "hornbeam/detail/model/split_statistics.hpp"
#include "hornbeam/detail/model/splits.hpp"
#include "hornbeam/detail/model/tree_events.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam::detail {

/// How a tree's rows were drawn. Trees keep their rule, so that the bags of stored ones can be
/// drawn again.
enum class BagRule : std::uint8_t {
  kAnyTenth,    ///< With replacement, after setting any tenth of unequal weights aside.
  kHeavyUnits,  ///< With replacement, after setting some heavy units aside.
  kSubsample,   ///< Without replacement.
  kWithinHalf,  ///< The same, from a half that the tree shares with the other of its pair.
};

/// With the weights and groups of the fit, this gives a tree's rows.
struct BagKey {
  std::uint32_t seed = 0;
  BagRule rule = BagRule::kHeavyUnits;
  bool is_honest = false;

  [[nodiscard]] bool replaces() const { return rule <= BagRule::kHeavyUnits; }

  [[nodiscard]] bool is_paired_with(const BagKey& other) const {
    return rule == BagRule::kWithinHalf && other.rule == rule && (seed ^ other.seed) == 1;
  }
};

/// TreeDraft makes one. Prediction reads the first two members, and the rest only explains.
struct CompactTree {
  Splits splits;
  LeafValues leaf_values;

  Shape shape;
  BagKey bag;
  std::size_t depth;
  PackedIntegers left_turns;  ///< On the way to each leaf.
  LeafStatistics leaf_statistics;
  SplitStatistics split_statistics;
  /// In a tree of a generalized forest, each leaf's weight and sums over its count of rows. Means
  /// alone would let a leaf of light rows count as much as one of heavy rows.
  std::vector<double> leaf_totals{};
  TreeEvents events{};  ///< In a survival tree.

  [[nodiscard]] std::size_t n_leaves() const { return splits.size() + 1; }
  [[nodiscard]] std::size_t n_nodes() const { return (2 * splits.size()) + 1; }

  [[nodiscard]] std::size_t n_means() const {
    return leaf_totals.empty() ? 0 : (leaf_totals.size() / n_leaves()) - 1;
  }

  /// Before a leaf come the leaves to its left, a split between each of them and the next, and the
  /// splits that it is to the left of.
  [[nodiscard]] NodeId node_of(LeafIndex leaf) const { return (2 * leaf) + left_turns[leaf]; }

  /// Writes out every node, and derives what is not stored.
  [[nodiscard]] NodeTable expand() const {
    NodeTable table{{}, ValueTable(shape)};
    table.nodes.reserve(n_nodes());
    const std::vector<NodeStats> leaves = leaf_statistics.unpack();
    std::vector<std::pair<Link, NodeId>> waiting;  // Right children, and their parents.
    for (Link link = splits.root();;) {
      for (; !is_leaf(link); link = splits[link].children[0]) {
        waiting.emplace_back(splits[link].children[1], table.size());
        table.nodes.push_back({.rule = splits.rule(splits[link])});
      }
      table.nodes.push_back({.stats = leaves[leaf_of(link)]});
      if (waiting.empty()) break;
      link = waiting.back().first;
      table.nodes[waiting.back().second].right = table.size();
      waiting.pop_back();
    }
    std::uint32_t slot = 0;
    split_statistics.complete(shape, table,
                              [&](LeafIndex leaf) { return leaf_values.of(leaf, slot); });
    return table;
  }
};

}  // namespace hornbeam::detail
