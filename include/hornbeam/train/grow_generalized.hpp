// Fits a generalized forest.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "hornbeam/model/generalized_forest.hpp"
#include "hornbeam/train/grow.hpp"

namespace hornbeam {

/// As ForestOptions, with the defaults that standard errors need.
struct GeneralizedOptions {
  std::size_t n_trees = 2000;
  std::uint64_t seed = 0;
  TreeOptions tree{.min_samples_leaf = 5, .min_child_fraction = 0.05};
  /// The rows, or groups, that a tree draws. 0 takes half of those that have weight.
  std::size_t max_samples = 0;
  bool replace = false;
  bool honest = true;
  Execution execution{};
};

/// Estimates the criterion's `value`, or without one the mean of y, as a function of the features.
template <std::derived_from<Criterion> C>
GeneralizedForest grow_generalized_forest(const TableView& X, const Targets& y, const C& criterion,
                                          const GeneralizedOptions& options = {}) {
  ForestOptions own{.n_trees = options.n_trees,
                    .seed = options.seed,
                    .tree = options.tree,
                    .max_samples = options.max_samples,
                    .replace = options.replace,
                    .honest = options.honest};
  detail::Job job(options.execution);
  const BestSplitter<C> splitter;
  const detail::Training training(detail::plan_of(own, detail::LeafContents::kMeans), X, y,
                                  criterion, detail::plan_search(splitter, criterion), own.tree,
                                  job);
  if (own.max_samples == 0)
    own.max_samples = std::max<std::size_t>(bagging_of(y, own).n_weighted_units() / 2, 1);
  const Forest trees = detail::grow_forest(training, own);
  detail::Estimand estimand = detail::Estimand::of(std::make_shared<const C>(criterion));
  Description description = detail::describe_forest(training, own, y);
  detail::StoredEstimand::of(estimand, trees).add_to(description);
  return {detail::with_description(trees, std::move(description)), std::move(estimand)};
}

}  // namespace hornbeam
