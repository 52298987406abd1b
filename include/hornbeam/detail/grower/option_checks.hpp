// What the options of a fit must satisfy.
#pragma once

#include <cstddef>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/criteria/block_criterion.hpp"
#include "hornbeam/model/shape.hpp"
#include "hornbeam/train/options.hpp"

namespace hornbeam::detail {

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

inline void check_for_pooling(const Criterion& criterion, const TreeOptions& options,
                              const Shape& shape) {
  const auto* additive = dynamic_cast<const BlockCriterion*>(&criterion);
  require(additive != nullptr && !additive->traits().relabels && !shape.is_classifier(),
          "a generalized forest estimates a function of means, so it needs an AdditiveCriterion "
          "for regression that does not relabel its rows, which ",
          criterion.name(), " is not");
  require(std::ranges::all_of(options.monotonic_cst, std::logical_not{}),
          "a generalized forest takes no monotonic_cst, as pooling would not keep them");
}

inline void check_options(const TreeOptions& options, const Shape& shape) {
  require(options.max_depth >= 1, "max_depth must be at least 1");
  require(options.min_samples_split >= 2, "min_samples_split must be at least 2");
  require(options.min_samples_leaf >= 1, "min_samples_leaf must be at least 1");
  require(options.min_weight_fraction_leaf >= 0 && options.min_weight_fraction_leaf <= 0.5,
          "min_weight_fraction_leaf must lie between 0 and 0.5");
  require(options.min_child_fraction >= 0 && options.min_child_fraction <= 0.5,
          "min_child_fraction must lie between 0 and 0.5");
  require(options.max_leaf_nodes >= 2, "max_leaf_nodes must be at least 2");
  require(options.min_impurity_decrease >= 0, "min_impurity_decrease must not be negative");
  require(options.ccp_alpha >= 0, "ccp_alpha must not be negative");
  for (const std::size_t feature : options.ordered_features) {
    require(options.is_categorical(feature), "ordered_features lists feature ", feature,
            ", which has no levels in n_levels");
  }
  check_monotonic_cst(options, shape);
}

}  // namespace hornbeam::detail
