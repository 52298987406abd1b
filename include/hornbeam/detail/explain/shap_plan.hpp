// What SHAP needs to know of a forest before it sees a row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "hornbeam/detail/explain/quadrature.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

class ShapPlan {
 public:
  ShapPlan(const Forest& forest, Job& job) : column_of(forest.shape().n_features, kUnused) {
    constexpr double kNanosecondsPerNode = 1;  // Only the first call has more to do.
    for (const SharedTree& tree : forest.trees()) n_nodes += static_cast<double>(tree->n_nodes());
    job.for_each(
        forest.n_trees(), job.workers_for(forest.n_trees(), kNanosecondsPerNode * n_nodes),
        [&](std::size_t tree, std::size_t) { static_cast<void>(forest.tree(tree).path_shares()); });
    for (const SharedTree& tree : forest.trees()) {
      for (const std::uint32_t feature : tree->path_shares().features) {
        if (column_of[feature] != kUnused) continue;
        column_of[feature] = static_cast<std::uint32_t>(features.size());
        features.push_back(feature);
      }
      const std::size_t n_points = count_points(*tree);
      for (auto& rule = rules_[n_points]; rule.size() < n_points; job.checkpoint())
        rule.push_back(gauss_legendre_point(rule.size(), n_points));
    }
  }

  [[nodiscard]] std::span<const QuadraturePoint> points(const Tree& tree) const {
    return rules_.at(count_points(tree));
  }

  std::vector<std::uint32_t> features;   ///< Those that some split uses, which may be few of many.
  std::vector<std::uint32_t> column_of;  ///< A used feature's place in `features`.
  double n_nodes = 0;

 private:
  static constexpr std::uint32_t kUnused = ~std::uint32_t{0};

  /// A path with d distinct features gives a polynomial of degree d - 1.
  static std::size_t count_points(const Tree& tree) {
    return (tree.path_shares().most_features_on_path + 1) / 2;
  }

  std::map<std::size_t, std::vector<QuadraturePoint>> rules_;
};

}  // namespace hornbeam::detail
