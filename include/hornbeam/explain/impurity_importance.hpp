// How much of a model's gain each feature brought.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "hornbeam/detail/support/no_contraction.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam {

/// The stored gains of a tree's splits, summed by feature.
inline std::vector<double> gain_by_feature(const Tree& tree) {
  std::vector<double> gains(tree.shape().n_features);
  for (NodeId node = 0; node < tree.n_nodes(); ++node) {
    if (!tree.is_leaf(node)) gains[tree.rule(node).feature] += tree.gain(node);
  }
  return gains;
}

/// Each feature's share of the gain, averaged over the trees that gained anything.
/// The shares sum to 1, or are all 0.
inline std::vector<double> impurity_importances(const Forest& forest) {
  std::vector<double> importances(forest.shape().n_features);
  double n_gaining = 0;
  for (const SharedTree& tree : forest.trees()) {
    const std::vector<double> gains = gain_by_feature(*tree);
    const double total = std::accumulate(gains.begin(), gains.end(), 0.0);
    if (total <= 0) continue;
    for (std::size_t i = 0; i < gains.size(); ++i) importances[i] += gains[i] / total;
    ++n_gaining;
  }
  for (double& importance : importances) importance /= std::max(n_gaining, 1.0);
  return importances;
}

}  // namespace hornbeam
