// How much of a model's gain each feature brought.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam {

namespace detail {

/// The gains of a tree's splits, summed by feature. In a generalized forest, whose small nodes are
/// mostly noise, each counts by its node's share of the weight once more.
inline std::vector<double> gain_by_feature(const Tree& tree) {
  std::vector<double> gains(tree.shape().n_features);
  const NodeTable table = tree.compact().expand();
  const bool is_pooled = tree.compact().n_means() > 0;
  for (const NodeTable::Node& node : table.nodes) {
    const double share = is_pooled ? node.stats.weight / table[0].stats.weight : 1;
    if (!node.is_leaf()) gains[node.rule.feature] += share * node.gain;
  }
  return gains;
}

}  // namespace detail

/// Each feature's share of the gain, averaged over the trees that gained anything.
/// The shares sum to 1, or are all 0.
inline std::vector<double> impurity_importances(const Forest& forest,
                                                const Execution& execution = {}) {
  constexpr std::size_t kTreesAtOnce = 64;
  constexpr double kNanosecondsPerNode = 25;
  detail::Job job(execution);
  std::vector<double> importances(forest.shape().n_features);
  double n_gaining = 0;
  for (std::size_t first = 0; first < forest.n_trees(); first += kTreesAtOnce) {
    std::vector<std::vector<double>> by_tree(std::min(kTreesAtOnce, forest.n_trees() - first));
    const auto n_nodes = static_cast<double>(by_tree.size() * forest.tree(first).n_nodes());
    job.for_each(by_tree.size(), job.workers_for(by_tree.size(), kNanosecondsPerNode * n_nodes),
                 [&](std::size_t i, std::size_t) {
                   by_tree[i] = detail::gain_by_feature(forest.tree(first + i));
                 });
    for (const std::vector<double>& gains : by_tree) {
      const double total = std::accumulate(gains.begin(), gains.end(), 0.0);
      if (total <= 0) continue;
      for (std::size_t i = 0; i < gains.size(); ++i) importances[i] += gains[i] / total;
      ++n_gaining;
    }
  }
  for (double& importance : importances) importance /= std::max(n_gaining, 1.0);
  return importances;
}

}  // namespace hornbeam
