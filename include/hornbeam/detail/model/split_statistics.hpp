// What a tree keeps of its inner nodes: only what does not follow from its leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/model/mixture.hpp"
#include "hornbeam/detail/model/node_table.hpp"
#include "hornbeam/detail/model/split.hpp"

namespace hornbeam::detail {

/// Each column has an entry for each split in preorder, or is empty if it is derived.
struct SplitStatistics {
  explicit SplitStatistics(const Shape& shape) : values(shape) {}

  std::vector<std::uint32_t> n_rows;
  std::vector<double> weights;
  ValueTable values;
  std::vector<double> impurities;
  std::vector<double> gains;

  [[nodiscard]] bool are_all_derived() const {
    return n_rows.empty() && weights.empty() && values.empty() && impurities.empty() &&
           gains.empty();
  }

  /// Completes a table that has the links and the leaves' statistics. `value_of_leaf(leaf)` gives
  /// a ValueView.
  template <class ValueOfLeaf>
  void complete(const Shape& shape, NodeTable& table, const ValueOfLeaf& value_of_leaf) const {
    Mixture mixture(shape);
    std::size_t split = table.size() / 2;
    auto leaf = static_cast<LeafIndex>(split + 1);
    table.reversed_values.reserve(table.size());
    for (NodeId id = table.size(); id-- > 0;) {
      NodeTable::Node& node = table.nodes[id];
      if (node.is_leaf()) {
        table.reversed_values.push_back(value_of_leaf(--leaf));
        continue;
      }
      --split;
      mixture.mix(table[id + 1].stats, table.value(id + 1), table[node.right].stats,
                  table.value(node.right));
      node.stats = mixture.stats();
      if (!n_rows.empty()) node.stats.n_rows = n_rows[split];
      if (!weights.empty()) node.stats.weight = weights[split];
      if (!impurities.empty()) node.stats.impurity = impurities[split];
      node.gain = gains.empty() ? mixture.gain(1) : gains[split];
      table.reversed_values.push_back(values.empty() ? mixture.value() : values[split]);
    }
    if (gains.empty()) complete_gains(table);
  }

 private:
  /// Gains are shares of the root's weight, which is known last.
  void complete_gains(NodeTable& table) const {
    const double root_weight = table[0].stats.weight;
    for (NodeId id = 0; id < table.size(); ++id) {
      NodeTable::Node& node = table.nodes[id];
      if (node.is_leaf()) continue;
      node.gain = impurities.empty() ? node.gain / root_weight
                                     : gain_by_impurities(node.stats, table[id + 1].stats,
                                                          table[node.right].stats, root_weight);
    }
  }
};

}  // namespace hornbeam::detail
