// How trees and forests are grown. Names and meanings are scikit-learn's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam {

inline constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

struct TreeOptions {
  std::size_t max_depth = kNoLimit;
  std::size_t min_samples_split = 2;
  std::size_t min_samples_leaf = 1;
  double min_weight_fraction_leaf = 0;

  /// 0 takes the square root of their number in a forest that classifies, and otherwise all.
  std::size_t max_features = 0;

  /// With a limit, the node that gains most is split first.
  std::size_t max_leaf_nodes = kNoLimit;

  double min_impurity_decrease = 0;
  double ccp_alpha = 0;

  /// Empty, or for each feature 1 if predictions must not fall with it, -1 if not rise, else 0.
  /// For two classes that is the probability of the second.
  std::vector<int> monotonic_cst{};

  /// Empty, or for each feature 0 if it is numeric, else its count of levels, coded from 0.
  std::vector<std::uint32_t> n_levels{};

  /// The categorical features whose levels keep the order of their codes.
  std::vector<std::uint32_t> ordered_features{};

  [[nodiscard]] bool is_categorical(std::size_t feature) const {
    return feature < n_levels.size() && n_levels[feature] > 0;
  }

  /// False for a categorical feature whose levels each tree orders for itself.
  [[nodiscard]] bool has_order(std::size_t feature) const {
    return !is_categorical(feature) ||
           std::ranges::find(ordered_features, feature) != ordered_features.end();
  }
};

struct ForestOptions {
  std::size_t n_trees = 100;
  std::uint64_t seed = 0;
  TreeOptions tree{};

  /// Weights are then the rows' chances to be drawn.
  bool bootstrap = true;

  /// The rows, or groups, that a bootstrap draws. 0 takes as many as there are.
  std::size_t max_samples = 0;

  /// Gives the classes equal weight within each tree's own rows.
  bool balance_each_tree = false;

  /// The index of the first tree to grow. Ranges grown apart and joined equal one forest.
  std::size_t first_tree = 0;

  Execution execution{};
};

inline void check_monotonic_cst(const TreeOptions& options, const Shape& shape) {
  const std::vector<int>& directions = options.monotonic_cst;
  if (directions.empty()) return;
  require(directions.size() == shape.n_features, "monotonic_cst has ", directions.size(),
          " entries for ", shape.n_features, " features");
  require(shape.n_outputs() == 1,
          "Monotonicity constraints are not supported with multiple outputs.");
  require(shape.n_values <= 2,
          "Monotonicity constraints are not supported with multiclass classification");
  for (std::size_t feature = 0; feature < directions.size(); ++feature) {
    require(directions[feature] >= -1 && directions[feature] <= 1,
            "monotonic_cst must hold -1, 0 or 1, but has ", directions[feature]);
    require(directions[feature] == 0 || options.has_order(feature),
            "monotonic_cst constrains feature ", feature, ", whose categories have no order");
  }
}

inline void check_options(const TreeOptions& options, const Shape& shape) {
  require(options.max_depth >= 1, "max_depth must be at least 1");
  require(options.min_samples_split >= 2, "min_samples_split must be at least 2");
  require(options.min_samples_leaf >= 1, "min_samples_leaf must be at least 1");
  require(options.min_weight_fraction_leaf >= 0 && options.min_weight_fraction_leaf <= 0.5,
          "min_weight_fraction_leaf must lie between 0 and 0.5");
  require(options.max_leaf_nodes >= 2, "max_leaf_nodes must be at least 2");
  require(options.min_impurity_decrease >= 0, "min_impurity_decrease must not be negative");
  require(options.ccp_alpha >= 0, "ccp_alpha must not be negative");
  for (const std::size_t feature : options.ordered_features) {
    require(options.is_categorical(feature), "ordered_features lists feature ", feature,
            ", which has no levels in n_levels");
  }
  check_monotonic_cst(options, shape);
}

}  // namespace hornbeam
