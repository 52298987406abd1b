// The nodes of a tree that has just been filled, and what a generalized forest keeps of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/grower/training.hpp"
#include "hornbeam/detail/model/node_table.hpp"

namespace hornbeam::detail {

/// A node's places among its tree's rows.
struct RowRun {
  std::uint32_t begin;
  std::uint32_t end;
};

/// A tree that has just been filled, with its nodes' rows.
struct FilledNodes {
  const Sample& sample;
  const NodeTable& table;
  std::span<const RowRun> runs;

  template <class Use>
  void for_each_leaf(const Use& use) const {
    for (NodeId id = 0; id < table.size(); ++id) {
      if (table[id].is_leaf()) use(id, sample.rows(runs[id].begin, runs[id].end - runs[id].begin));
    }
  }
};

/// As `CompactTree::leaf_totals`. Without a formula for the value, that stands for the statistics.
inline std::vector<double> totals_of_leaves(const Training& training, const FilledNodes& nodes) {
  const Summarizer summarizer = training.make_summarizer();
  const bool has_value = training.statistics()->traits().has_value;
  std::vector<double> own(1 +
                          (has_value ? training.statistics()->size() : training.shape().n_values));
  std::vector<double> totals;
  totals.reserve(((nodes.table.size() / 2) + 1) * own.size());
  nodes.for_each_leaf([&](NodeId id, const Rows& rows) {
    if (has_value) {
      summarizer.add_up(rows, own.data(), 1);
    } else {
      own[0] = rows.weight();
      nodes.table.value(id).for_each(
          [&](std::size_t j, double mean) { own[1 + j] = own[0] * mean; });
    }
    for (const double total : own) totals.push_back(total / static_cast<double>(rows.size()));
  });
  return totals;
}

}  // namespace hornbeam::detail
