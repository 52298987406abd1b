// Fits a tree or a forest.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/describe_training.hpp"
#include "hornbeam/detail/grower/workspace.hpp"
#include "hornbeam/detail/sampling/class_weights.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"
#include "hornbeam/sampling/random.hpp"
#include "hornbeam/splitters/built_in_splitters.hpp"
#include "hornbeam/train/pruning.hpp"

namespace hornbeam {

/// The bags of the forest that `grow_forest` makes of the same arguments.
inline Bagging bagging_of(const Targets& targets, const ForestOptions& options) {
  require(options.bootstrap, "a forest without bootstrap has no bags");
  require(targets.n_outputs > 0, "y needs at least one output");
  return {targets.n_rows(), targets.weights, targets.groups, options.max_samples};
}

namespace detail {

/// The seed of a forest's tree. It has 31 bits, to serve as a `random_state` in Python.
inline std::uint32_t tree_seed(std::uint64_t forest_seed, std::size_t tree) {
  return static_cast<std::uint32_t>(derive_key(forest_seed, tree) >> 33);
}

inline Tree grow_one(const Training& training, Workspace& workspace, const Weigher& weigher,
                     std::uint32_t seed, double share) try {
  workspace.grow_splits(weigher, seed, share);
  Tree tree = workspace.fill_nodes();
  const double alpha = training.options().ccp_alpha;
  return alpha > 0 ? prune(tree, alpha) : std::move(tree);
} catch (const ReadPastEnd& error) {
  refuse_read(*training.settings().criterion, error);
}

inline ModelKind kind_of(const ForestOptions& options) {
  return options.bootstrap ? ModelKind::kBaggedForest : ModelKind::kForest;
}

/// The caller's weights or else those of a bag, and then those that balance the classes.
inline Weigher weigher_of(const Targets& targets, const std::optional<Bagging>& bagging,
                          std::uint32_t seed, bool balances) {
  const auto weigh = [=, &targets, &bagging](std::span<double> weights) {
    if (bagging) {
      bagging->weigh({seed}, weights);
    } else {
      std::ranges::fill(weights, 1.0);
      std::ranges::copy(targets.weights, weights.begin());
    }
    if (balances) apply_class_weights(targets, balanced_class_weights(targets, weights), weights);
  };
  const auto count = [=, &targets, &bagging](std::span<std::uint8_t> counts) {
    if (balances) return false;
    if (bagging) return bagging->weigh_in_bytes({seed}, counts);
    std::ranges::fill(counts, 1);
    return targets.weights.empty();
  };
  return {weigh, count};
}

inline Forest grow_tree(const Training& training, std::uint32_t seed) {
  const Targets& targets = training.targets();
  require(targets.groups.empty(), "groups apply to a forest's bootstrap, not to a single tree");
  // Splitting a node of a sparse table moves rows that all other nodes look up.
  const bool is_sparse = training.table().source().sparse() != nullptr;
  // Starting threads for each round pays only for a much larger job than a single start does.
  const double cost = training.nanoseconds_for(targets.n_rows()) / 4;
  const std::size_t n_workers = is_sparse ? 1 : training.job().workers_for(targets.n_rows(), cost);
  Workspace workspace(training, n_workers);
  return Forest(
      grow_one(training, workspace, weigher_of(targets, std::nullopt, seed, false), seed, 1.0));
}

inline Forest grow_forest(const Training& training, const ForestOptions& options) {
  const Targets& targets = training.targets();
  require(options.n_trees >= 1 && options.n_trees <= kMostItems, "n_trees must be from 1 to ",
          kMostItems);
  require(options.bootstrap || (options.max_samples == 0 && targets.groups.empty()),
          "max_samples and groups need bootstrap");
  const std::optional<Bagging> bagging =
      options.bootstrap ? std::optional(bagging_of(targets, options)) : std::nullopt;

  const auto n_trees = static_cast<double>(options.n_trees);
  const std::size_t n_workers = training.job().workers_for(
      options.n_trees, n_trees * training.nanoseconds_for(targets.n_rows()));
  std::vector<std::unique_ptr<Workspace>> workspaces(n_workers);
  std::vector<SharedTree> trees(options.n_trees);
  training.job().for_each(options.n_trees, n_workers, [&](std::size_t tree, std::size_t worker) {
    std::unique_ptr<Workspace>& workspace = workspaces[worker];
    if (!workspace) workspace = std::make_unique<Workspace>(training, 1);
    const std::uint32_t seed = tree_seed(options.seed, options.first_tree + tree);
    trees[tree] = detail::share(
        grow_one(training, *workspace,
                 weigher_of(targets, bagging, seed, options.balance_each_tree), seed, 1 / n_trees));
  });
  return Forest(std::move(trees));
}

}  // namespace detail

/// Grows a forest with any splitter: RandomSplitter<C> for extra trees, or one of your own.
template <std::derived_from<Splitter> S>
Forest grow_forest(const TableView& X, const Targets& y, const Criterion& criterion,
                   const S& splitter, const ForestOptions& options = {}) {
  detail::Job job(options.execution);
  const detail::Training training(detail::kind_of(options), X, y, criterion,
                                  detail::plan_search(splitter, criterion), options.tree,
                                  options.n_trees, job);
  const Forest forest = detail::grow_forest(training, options);
  return {{forest.trees().begin(), forest.trees().end()},
          detail::describe_forest(training, options)};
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
  const detail::Training training(detail::ModelKind::kSingleTree, X, y, criterion,
                                  detail::plan_search(splitter, criterion), options, 1, job);
  const Forest tree = detail::grow_tree(training, seed);
  return {{tree.trees().begin(), tree.trees().end()}, detail::describe_tree(training, seed)};
}

/// Grows one tree with the best splits.
template <std::derived_from<Criterion> C>
Forest grow_tree(const TableView& X, const Targets& y, const C& criterion,
                 const TreeOptions& options = {}, std::uint32_t seed = 0,
                 const Execution& execution = {}) {
  return grow_tree(X, y, criterion, BestSplitter<C>(), options, seed, execution);
}

}  // namespace hornbeam
