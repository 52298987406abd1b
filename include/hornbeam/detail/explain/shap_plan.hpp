// What SHAP needs to know of a forest before it sees a row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hornbeam/detail/explain/quadrature.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

struct ShapPlan {
  ShapPlan(const Forest& forest, Job& job) : column_of(forest.shape().n_features, kUnused) {
    std::vector<std::uint32_t> uses_on_path;
    for (const SharedTree& tree : forest.trees()) {
      n_nodes += static_cast<double>(tree->n_nodes());
      // A path with d distinct features gives a polynomial of degree d - 1.
      const std::size_t n_points = (survey(tree->compact().splits, uses_on_path) + 1) / 2;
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
  std::size_t survey(const Splits& splits, std::vector<std::uint32_t>& uses_on_path) {
    const auto uses_of = [&](Link split) -> std::uint32_t& {
      const std::uint32_t feature = splits.rule(splits[split]).feature;
      if (column_of[feature] == kUnused) {
        column_of[feature] = static_cast<std::uint32_t>(features.size());
        features.push_back(feature);
        uses_on_path.push_back(0);
      }
      return uses_on_path[column_of[feature]];
    };
    struct Visit {
      Link split;
      bool is_leaving;
    };
    std::vector<Visit> visits;
    const auto plan_visit = [&visits](Link link) {
      if (!is_leaf(link)) visits.push_back({link, false});
    };
    std::size_t n_distinct = 0;
    std::size_t most = 0;
    for (plan_visit(splits.root()); !visits.empty();) {
      const Link split = visits.back().split;
      if (std::exchange(visits.back().is_leaving, true)) {
        if (--uses_of(split) == 0) --n_distinct;
        visits.pop_back();
      } else {
        if (uses_of(split)++ == 0) most = std::max(most, ++n_distinct);
        std::ranges::for_each(splits[split].children, plan_visit);
      }
    }
    return most;
  }
};

}  // namespace hornbeam::detail
