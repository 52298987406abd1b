// What a tree keeps of its inner nodes: only what does not follow from its leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/model/mixture.hpp"
#include "hornbeam/detail/model/node_table.hpp"
#include "hornbeam/detail/model/split.hpp"

namespace hornbeam::detail {

/// Some columns of SplitStatistics, as the bits that a model file has for them.
using ColumnSet = std::uint32_t;
inline constexpr ColumnSet kRowsColumn = 1;
inline constexpr ColumnSet kWeightColumn = 2;
inline constexpr ColumnSet kValueColumn = 4;
inline constexpr ColumnSet kImpurityColumn = 8;
inline constexpr ColumnSet kGainColumn = 16;
inline constexpr ColumnSet kAllColumns = 31;

/// Each column has an entry for each split, the last first, or is empty if it is derived.
struct SplitStatistics {
  explicit SplitStatistics(const Shape& shape) : values(shape) {}

  ColumnSet derived = kAllColumns;
  std::vector<std::uint32_t> n_rows;
  std::vector<double> weights;
  ValueTable values;
  std::vector<double> impurities;
  std::vector<double> gains;

  /// Makes room for `size` splits in all but some columns.
  void reserve(std::size_t size, ColumnSet left_out) {
    derived = size == 0 ? kAllColumns : left_out;
    n_rows.reserve(has(kRowsColumn) ? size : 0);
    weights.reserve(has(kWeightColumn) ? size : 0);
    values.reserve(has(kValueColumn) ? size : 0);
    impurities.reserve(has(kImpurityColumn) ? size : 0);
    gains.reserve(has(kGainColumn) ? size : 0);
  }

  void push_back(const NodeStats& stats, ValueView value, double gain) {
    if (has(kRowsColumn)) n_rows.push_back(stats.n_rows);
    if (has(kWeightColumn)) weights.push_back(stats.weight);
    if (has(kValueColumn)) values.push_back(value);
    if (has(kImpurityColumn)) impurities.push_back(stats.impurity);
    if (has(kGainColumn)) gains.push_back(gain);
  }

  [[nodiscard]] bool has(ColumnSet column) const { return (derived & column) == 0; }

  /// Completes a table that has the links and the leaves' statistics. `value_of_leaf(leaf)` gives
  /// a ValueView.
  template <class ValueOfLeaf>
  void complete(const Shape& shape, NodeTable& table, const ValueOfLeaf& value_of_leaf) const {
    Mixture mixture(shape);
    std::size_t split = 0;
    LeafIndex leaf = (table.size() / 2) + 1;
    table.reversed_values.reserve(table.size());
    for (NodeId id = table.size(); id-- > 0;) {
      NodeTable::Node& node = table.nodes[id];
      if (node.is_leaf()) {
        table.reversed_values.push_back(value_of_leaf(--leaf));
        continue;
      }
      mixture.mix(table[id + 1].stats, table.value(id + 1), table[node.right].stats,
                  table.value(node.right));
      node.stats = mixture.stats();
      if (!n_rows.empty()) node.stats.n_rows = n_rows[split];
      if (!weights.empty()) node.stats.weight = weights[split];
      if (!impurities.empty()) node.stats.impurity = impurities[split];
      node.gain = gains.empty() ? mixture.gain(1) : gains[split];
      table.reversed_values.push_back(has(kValueColumn) ? values[split] : mixture.value());
      ++split;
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
