// Gives each tree of a fit its seed and its rows, and grows it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/workspace.hpp"
#include "hornbeam/detail/sampling/class_weights.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"
#include "hornbeam/sampling/random.hpp"
#include "hornbeam/train/pruning.hpp"

namespace hornbeam::detail {

inline ModelPlan plan_of(const ForestOptions& options, LeafContents leaves = {}) {
  return {options.bootstrap && options.replace ? ModelKind::kBaggedForest : ModelKind::kForest,
          options.n_trees, options.honest, leaves};
}

/// The rows of all trees of a fit.
class TreeRows {
 public:
  /// If the training's rows were reordered, its row i is row `order[i]` of the `targets`, in whose
  /// order bags are drawn.
  TreeRows(const Training& training, const ForestOptions& options, const Targets& targets,
           std::span<const RowIndex> order = {})
      : targets_(&targets),
        order_(order),
        bagging_(options.bootstrap ? Bagging(targets_->n_rows(), targets_->weights,
                                             targets_->groups, options.max_samples)
                                   : Bagging::of_all_rows(targets_->n_rows(), targets_->weights,
                                                          targets_->groups)),
        seed_(options.seed),
        is_honest_(options.honest),
        balances_(options.balance_each_tree) {
    require(options.bootstrap || options.max_samples == 0, "max_samples needs bootstrap");
    require(options.bootstrap || options.honest || targets_->groups.empty(),
            "groups need bootstrap, or honest trees");
    if (!options.bootstrap || options.replace) return;
    const std::size_t n_units = bagging_.n_weighted_units();
    require(options.max_samples <= n_units, "max_samples is ", options.max_samples,
            ", but without replacement only ", n_units, " can be drawn");
    const bool is_paired = training.plan().leaves == LeafContents::kMeans &&
                           bagging_.n_without_replacement() <= (n_units + 1) / 2;
    rule_ = is_paired ? BagRule::kWithinHalf : BagRule::kSubsample;
  }

  /// A seed has 31 bits, to serve as a `random_state` in Python. Paired trees' differ in the last.
  [[nodiscard]] BagKey bag_of(std::size_t tree) const {
    const auto seed_of = [this](std::size_t index) { return derive_key(seed_, index) >> 33; };
    const std::uint64_t seed =
        rule_ == BagRule::kWithinHalf ? seed_of(tree / 2) ^ (tree % 2) : seed_of(tree);
    return {static_cast<std::uint32_t>(seed), rule_, is_honest_};
  }

  [[nodiscard]] RowWeighting weighting(BagKey bag, BagPart part) const {
    const auto weigh = [=, this](std::span<double> weights) {
      bagging_.weigh(bag, weights, part);
      if (count_drawn(weights) == 0) weigh_one_row(bag, weights);
      if (balances_)
        apply_class_weights(*targets_, balanced_class_weights(*targets_, weights), weights);
      reorder(weights);
    };
    const auto count = [=, this](std::span<std::uint8_t> counts) {
      if (balances_ || !bagging_.weigh_in_bytes(bag, counts, part)) return false;
      reorder(counts);
      return std::ranges::any_of(counts, std::identity{});
    };
    return {weigh, count};
  }

 private:
  /// A bag of one unit has none to choose splits. One of its rows stands in, and makes none.
  void weigh_one_row(BagKey bag, std::span<double> weights) const {
    bagging_.weigh(bag, weights);
    std::fill(std::ranges::find_if(weights, std::identity{}) + 1, weights.end(), 0.0);
  }

  template <class T>
  void reorder(std::span<T> by_row) const {
    if (order_.empty()) return;
    const std::vector<T> original(by_row.begin(), by_row.end());
    std::ranges::transform(order_, by_row.begin(), [&](RowIndex row) { return original[row]; });
  }

  const Targets* targets_;
  std::span<const RowIndex> order_;
  Bagging bagging_;
  std::uint64_t seed_;
  BagRule rule_ = BagRule::kHeavyUnits;
  bool is_honest_;
  bool balances_;
};

/// Pruning is part of choosing the splits, so an honest tree's other half has no say in it.
inline Tree grow_one(const Training& training, Workspace& workspace, const TreeRows& rows,
                     BagKey bag) try {
  const double share = 1 / static_cast<double>(training.plan().n_trees);
  workspace.grow_splits(rows.weighting(bag, BagPart::kSplitting), bag, share);
  Tree tree = workspace.fill_nodes(/*is_final=*/!bag.is_honest);
  const double alpha = training.options().ccp_alpha;
  if (alpha > 0) tree = prune(tree, alpha);
  if (bag.is_honest || (alpha > 0 && training.plan().leaves != LeafContents::kNothing)) {
    workspace.replay_splits(tree, rows.weighting(bag, BagPart::kFilling));
    tree = workspace.fill_nodes();
  }
  return workspace.complete(std::move(tree));
} catch (const ReadPastEnd& error) {
  refuse_read(*training.settings().criterion, error);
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
      grow_one(training, workspace, TreeRows(training, {.bootstrap = false}, targets), {seed}));
}

inline Forest grow_forest(const Training& training, const ForestOptions& options,
                          const TreeRows& rows) {
  require(options.n_trees >= 1 && options.n_trees <= kMostItems, "n_trees must be from 1 to ",
          kMostItems);
  const std::size_t n_workers = training.job().workers_for(
      options.n_trees,
      static_cast<double>(options.n_trees) * training.nanoseconds_for(training.targets().n_rows()));
  std::vector<std::unique_ptr<Workspace>> workspaces(n_workers);
  std::vector<SharedTree> trees(options.n_trees);
  training.job().for_each(options.n_trees, n_workers, [&](std::size_t tree, std::size_t worker) {
    std::unique_ptr<Workspace>& workspace = workspaces[worker];
    if (!workspace) workspace = std::make_unique<Workspace>(training, 1);
    trees[tree] =
        share(grow_one(training, *workspace, rows, rows.bag_of(options.first_tree + tree)));
  });
  return Forest(std::move(trees));
}

inline Forest grow_forest(const Training& training, const ForestOptions& options) {
  return grow_forest(training, options, TreeRows(training, options, training.targets()));
}

}  // namespace hornbeam::detail
