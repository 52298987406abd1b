// Fits a tree or a forest.
#pragma once

#include <concepts>
#include <cstdint>

#include "hornbeam/detail/train/describe_training.hpp"
#include "hornbeam/detail/train/grow_trees.hpp"
#include "hornbeam/splitters/built_in_splitters.hpp"

namespace hornbeam {

/// The bags of the forest that `grow_forest` makes of the same arguments.
inline Bagging bagging_of(const Targets& targets, const ForestOptions& options) {
  require(options.bootstrap, "a forest without bootstrap has no bags");
  require(targets.n_outputs > 0, "y needs at least one output");
  return {targets.n_rows(), targets.weights, targets.groups, options.max_samples};
}

/// Grows a forest with any splitter: RandomSplitter<C> for extra trees, or one of your own.
template <std::derived_from<Splitter> S>
Forest grow_forest(const TableView& X, const Targets& y, const Criterion& criterion,
                   const S& splitter, const ForestOptions& options = {}) {
  detail::Job job(options.execution);
  const detail::Training training(detail::plan_of(options), X, y, criterion,
                                  detail::plan_search(splitter, criterion), options.tree, job);
  return detail::with_description(detail::grow_forest(training, options),
                                  detail::describe_forest(training, options, y));
}

/// Grows a random forest.
template <std::derived_from<Criterion> C>
Forest grow_forest(const TableView& X, const Targets& y, const C& criterion,
                   const ForestOptions& options = {}) {
  return grow_forest(X, y, criterion, BestSplitter<C>(), options);
}

/// Grows one tree from all rows, with any splitter. The result is a forest of that one tree.
template <std::derived_from<Splitter> S>
Forest grow_tree(const TableView& X, const Targets& y, const Criterion& criterion,
                 const S& splitter, const TreeOptions& options = {}, std::uint32_t seed = 0,
                 const Execution& execution = {}) {
  detail::Job job(execution);
  const detail::Training training({}, X, y, criterion, detail::plan_search(splitter, criterion),
                                  options, job);
  return detail::with_description(detail::grow_tree(training, seed),
                                  detail::describe_tree(training, seed));
}

/// Grows one tree with the best splits.
template <std::derived_from<Criterion> C>
Forest grow_tree(const TableView& X, const Targets& y, const C& criterion,
                 const TreeOptions& options = {}, std::uint32_t seed = 0,
                 const Execution& execution = {}) {
  return grow_tree(X, y, criterion, BestSplitter<C>(), options, seed, execution);
}

}  // namespace hornbeam
