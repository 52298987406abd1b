// What the features say of a row's number, without a look at the row itself.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/criteria/squared_error.hpp"
#include "hornbeam/detail/bags/out_of_bag_leaves.hpp"
#include "hornbeam/train/grow.hpp"

namespace hornbeam::detail {

/// Some part of a call's progress.
inline Execution part_of(const Execution& whole, double from, double to) {
  if (!whole.on_progress) return whole;
  return {whole.n_threads,
          [=](double share) { return whole.on_progress(from + (share * (to - from))); }};
}

inline double mean_of(std::span<const double> numbers, std::span<const double> weights) {
  Targets targets(numbers);
  targets.weights = weights;
  return weighted_mean(AllRows(targets).rows(), 0).mean;
}

/// The trees are honest, and draw half of the rows: ordinary ones give propensities of 0 and 1.
class OutOfBagMeans {
 public:
  /// It refers to `X` and to `rows`, whose weights and groups it uses. Of `tree`, only the
  /// categories count.
  OutOfBagMeans(const TableView& X, const Targets& rows, const TreeOptions& tree,
                std::size_t n_trees, std::uint64_t seed)
      : table_(&X),
        rows_(&rows),
        options_{.n_trees = n_trees,
                 .seed = seed,
                 .tree = {.n_levels = tree.n_levels, .ordered_features = tree.ordered_features},
                 .replace = false,
                 .honest = true} {
    const std::size_t n_units = bagging_of(rows, options_).n_weighted_units();
    options_.max_samples = std::max<std::size_t>(n_units / 2, 1);
  }

  /// A row that no tree left out gets the mean of all.
  [[nodiscard]] std::vector<double> of(std::span<const double> numbers, std::size_t leaf_size,
                                       const Execution& execution) {
    constexpr std::size_t kTreesAtOnce = 64;  // The others need no memory meanwhile.
    Targets targets(numbers);
    targets.weights = std::span<const double>(rows_->weights);
    targets.groups = std::span<const std::uint32_t>(rows_->groups);
    ForestOptions some = options_;
    some.seed = derive_key(options_.seed, ~n_forests_++);
    some.tree.min_samples_leaf = leaf_size;
    Job job(execution);
    const SquaredError criterion;
    const BestSplitter<SquaredError> splitter;
    const Training training(plan_of(some), *table_, targets, criterion,
                            plan_search(splitter, criterion), some.tree, job);
    const Bagging bagging = bagging_of(targets, some);
    OutOfBagSums sums(numbers.size(), 1);
    for (; some.first_tree < options_.n_trees; some.first_tree += kTreesAtOnce) {
      some.n_trees = std::min(kTreesAtOnce, options_.n_trees - some.first_tree);
      sums.add_values(grow_forest(training, some), *table_, bagging, job);
    }
    std::vector<double> means = std::move(sums).means();
    std::ranges::replace_if(
        means, [](double mean) { return std::isnan(mean); }, mean_of(numbers, targets.weights));
    return means;
  }

 private:
  const TableView* table_;
  const Targets* rows_;
  ForestOptions options_;
  std::uint64_t n_forests_ = 0;
};

}  // namespace hornbeam::detail
