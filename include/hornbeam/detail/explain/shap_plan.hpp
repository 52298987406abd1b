// What SHAP needs to know of a forest before it sees a row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hornbeam/detail/explain/quadrature.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

/// The share of a split's training weight that went to one of its children.
inline double child_share(const Tree& tree, NodeId parent, NodeId child) {
  const double both = tree.stats(Tree::left(parent)).weight + tree.stats(tree.right(parent)).weight;
  return both > 0 ? tree.stats(child).weight / both : 0.5;
}

struct ShapPlan {
  ShapPlan(const Forest& forest, Job& job) : column_of(forest.shape().n_features, kUnused) {
    std::vector<std::uint32_t> uses_on_path;
    for (const SharedTree& tree : forest.trees()) {
      n_nodes += static_cast<double>(tree->n_nodes());
      // A path with d distinct features gives a polynomial of degree d - 1.
      const std::size_t n_points = (survey(*tree, uses_on_path) + 1) / 2;
      std::vector<QuadraturePoint>& rule = points.emplace_back();
      for (std::size_t index = 0; index < n_points; ++index) {
        rule.push_back(gauss_legendre_point(index, n_points));
        job.checkpoint();
      }
    }
  }

  std::vector<std::uint32_t> features;   ///< Those that some split uses, which may be few of many.
  std::vector<std::uint32_t> column_of;  ///< A used feature's place in `features`.
  std::vector<std::vector<QuadraturePoint>> points;  ///< By tree.
  double n_nodes = 0;

 private:
  static constexpr std::uint32_t kUnused = ~std::uint32_t{0};

  /// Notes the tree's features, and returns the most distinct ones on any path.
  std::size_t survey(const Tree& tree, std::vector<std::uint32_t>& uses_on_path) {
    std::vector<NodeId> path;
    std::size_t n_distinct = 0;
    std::size_t most = 0;
    const auto uses_of = [&](NodeId split) -> std::uint32_t& {
      const std::uint32_t feature = tree.rule(split).feature;
      if (column_of[feature] == kUnused) {
        column_of[feature] = static_cast<std::uint32_t>(features.size());
        features.push_back(feature);
        uses_on_path.push_back(0);
      }
      return uses_on_path[column_of[feature]];
    };
    for (NodeId node = 0; node < tree.n_nodes(); ++node) {
      if (!tree.is_leaf(node)) {
        path.push_back(node);
        if (uses_of(node)++ == 0) most = std::max(most, ++n_distinct);
        continue;
      }
      for (; !path.empty() && tree.right(path.back()) <= node; path.pop_back()) {
        if (--uses_of(path.back()) == 0) --n_distinct;
      }
    }
    return most;
  }
};

}  // namespace hornbeam::detail
