// Which training rows each prediction rests on.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/answers/leaves_by_row.hpp"
#include "hornbeam/detail/answers/weighted_rows.hpp"
#include "hornbeam/detail/bags/stored_bagging.hpp"
#include "hornbeam/detail/bags/training_leaves.hpp"
#include "hornbeam/detail/model/leaf_lists.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// A sparse matrix of (rows, training rows), compressed by rows. Each row sums to 1.
struct ForestWeights {
  std::vector<std::int64_t> starts;
  std::vector<RowIndex> training_rows;  ///< Ascending within each row.
  std::vector<double> weights;
};

namespace detail {

using WeightedRow = std::pair<RowIndex, double>;

/// The rows that filled each leaf, with what they weigh in it: their shares, or in a generalized
/// forest their weights over their count.
inline LeafLists<WeightedRow> rows_of_leaves(const SharedTree& tree, const TableView& X_train,
                                             const Bagging& bagging, Job& job) {
  std::vector<double> weights(bagging.n_rows());
  bagging.weigh(tree->compact().bag, weights, BagPart::kFilling);
  std::vector<LeafIndex> leaves =
      training_leaves(tree, X_train, bagging.roles(tree->compact().bag), job);
  std::vector<double> leaf_weights(tree->n_leaves());
  std::vector<WeightedRow> filling;
  for (RowIndex row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) continue;
    leaf_weights[leaves[filling.size()] = leaves[row]] += weights[row];
    filling.emplace_back(row, weights[row]);
  }
  const std::vector<NodeStats> stats = tree->compact().leaf_statistics.unpack();
  for (LeafIndex leaf = 0; leaf < stats.size(); ++leaf) {
    require(std::abs(leaf_weights[leaf] - stats[leaf].weight) <= 1e-9 * stats[leaf].weight,
            "forest weights need the weights that the rows had in each tree. This model lacks "
            "them, as it balanced each tree's classes, or was stored without its sample weights");
  }
  const bool is_pooled = tree->compact().n_means() > 0;
  for (std::size_t i = 0; i < filling.size(); ++i)
    filling[i].second /= is_pooled ? stats[leaves[i]].n_rows : leaf_weights[leaves[i]];
  return {tree->n_leaves(), std::span(leaves).first(filling.size()),
          [&](std::size_t i) { return filling[i]; }};
}

}  // namespace detail

/// Each training row's weight in the prediction for each row of `X`: the mean over the trees of its
/// share of the leaf. `X_train` is the table that the forest was grown on.
inline ForestWeights forest_weights(const Forest& forest, const TableView& X,
                                    const TableView& X_train, const Bagging& bagging,
                                    const Execution& execution = {}) {
  constexpr double kNanosecondsPerRow = 30;
  detail::check_features(forest.shape(), X_train.n_features());
  bagging.check_rows(X_train.n_rows());
  detail::Job job(execution);
  const TableView training = X_train.by(Compressed::kRows);
  std::vector<detail::LeafLists<detail::WeightedRow>> lists(forest.n_trees());
  const double cost = kNanosecondsPerRow * static_cast<double>(lists.size() * training.n_rows());
  job.for_each(lists.size(), job.workers_for(lists.size(), cost), [&](std::size_t tree, auto) {
    lists[tree] = detail::rows_of_leaves(forest.trees()[tree], training, bagging, job);
  });

  std::vector<std::vector<detail::WeightedRow>> by_row(X.n_rows());
  const auto list_weights = [&, weighted = detail::WeightedRows(training.n_rows())](
                                std::size_t row,
                                std::span<const detail::LeafIndex> leaves) mutable {
    for (std::size_t tree = 0; tree < leaves.size(); ++tree)
      weighted.add(lists[tree][leaves[tree]]);
    by_row[row] = weighted.take_shares();
  };
  const detail::LeavesByRow combiner(X.n_rows(), lists.size(), list_weights, job);
  detail::combine_leaves(forest.trees(), X, job, combiner, combiner.kCosts);

  ForestWeights matrix{{0}, {}, {}};
  for (std::vector<detail::WeightedRow>& own : by_row) {
    for (const auto& [row, weight] : std::exchange(own, {})) {
      matrix.training_rows.push_back(row);
      matrix.weights.push_back(weight);
    }
    matrix.starts.push_back(std::ssize(matrix.weights));
  }
  return matrix;
}

/// The same, with the bags that the forest's description holds.
inline ForestWeights forest_weights(const Forest& forest, const TableView& X,
                                    const TableView& X_train, const Execution& execution = {}) {
  return forest_weights(forest, X, X_train, detail::stored_bagging(forest.description()),
                        execution);
}

}  // namespace hornbeam
