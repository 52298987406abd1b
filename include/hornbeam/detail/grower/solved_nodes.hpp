// Says what the nodes of a tree of gradients hold.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/grower/leaf_contents.hpp"
#include "hornbeam/detail/grower/leaf_filler.hpp"
#include "hornbeam/detail/model/node_table.hpp"

namespace hornbeam::detail {

/// Goes from the root down, so that each node starts from its parent's value.
class SolvedNodes {
 public:
  /// Writes each node's statistics and value, and the gains that are not known.
  void fill(const EstimatingEquation& equation, const Sample& sample, LeafFiller& leaves,
            std::span<const RowRun> runs, NodeTable& table) {
    const std::size_t k = equation.n_values(sample.rows().targets());
    double* estimates = estimates_.take(2 * k * table.size());
    const auto estimate_of = [=](NodeId id) { return std::span(estimates + (2 * k * id), 2 * k); };
    std::ranges::fill(estimate_of(0), kNaN);
    for (NodeId id = 0; id < table.size(); ++id) {
      NodeTable::Node& node = table.nodes[id];
      const std::uint32_t n_rows = runs[id].end - runs[id].begin;
      const Rows rows = sample.rows(runs[id].begin, n_rows);
      leaves.checkpoint_after(n_rows);
      equation.solve_node(solver_, rows, estimate_of(id), statistics_.take(k * n_rows));
      const GradientVariance found(rows, statistics_.data(), k,
                                   node.is_leaf() ? 0 : runs[id + 1].end - runs[id].begin);
      node.stats = {leaves.checked_impurity(found.variance), found.weight, n_rows};
      if (node.is_leaf()) continue;
      if (std::isnan(node.gain)) node.gain = found.gain;
      for (const NodeId child : {id + 1, node.right})
        std::ranges::copy(estimate_of(id), estimate_of(child).begin());
    }
    table.reversed_values.clear();
    for (NodeId id = table.size(); id-- > 0;)
      table.reversed_values.push_back({leaves.checked(estimate_of(id).first(k))});
  }

 private:
  EquationSolver solver_;
  Scratch<double> estimates_;
  Scratch<double> statistics_;
};

}  // namespace hornbeam::detail
