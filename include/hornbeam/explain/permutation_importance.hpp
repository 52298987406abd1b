// Breiman's importance: what a tree loses on its out-of-bag rows when one feature is shuffled.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/criteria/math.hpp"
#include "hornbeam/detail/bags/training_leaves.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/explain/tree_scorer.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam {
namespace detail {

/// Calls `use(feature, leaf)` for each feature that leads `row` to another leaf when it has the
/// value of `donor`. Only the way below the first split that parts them is walked again.
/// `last_moved` holds, by feature, the last row that was led away.
template <class Use>
void for_each_move(const Splits& splits, const TableView& X, RowIndex row, RowIndex donor,
                   std::span<RowIndex> last_moved, const Use& use) {
  for (Link at = splits.root(); !is_leaf(at);) {
    std::size_t asked = 0;
    const auto swapped = [&](std::size_t feature) {
      return X(feature == asked ? donor : row, feature);
    };
    const Link next = splits.next(at, [&](std::size_t feature) {
      asked = feature;
      return X(row, feature);
    });
    const Link moved = last_moved[asked] == row ? next : splits.next(at, swapped);
    if (moved != next) {
      last_moved[asked] = row;
      use(asked, splits.find_leaf(moved, swapped));
    }
    at = next;
  }
}

inline void permute_in_tree(const SharedTree& shared, const TableView& X, const Rows& all,
                            const Bagging& bagging, TreeScorer& scorer, Random random, Job& job,
                            std::span<double> drops) {
  constexpr std::size_t kStepsPerCheckpoint = 1 << 16;
  const CompactTree& tree = shared->compact();
  const std::vector<Role> roles = bagging.roles(tree.bag);
  const std::vector<LeafIndex> all_leaves = training_leaves(shared, X, roles, job);
  std::vector<RowIndex> rows;
  std::vector<LeafIndex> leaves;
  for (RowIndex row = 0; row < X.n_rows(); ++row) {
    if (roles[row] != Role::kLeftOut || all[row].weight == 0) continue;
    rows.push_back(row);
    leaves.push_back(all_leaves[row]);
  }
  if (!scorer.start(tree, rows, std::move(leaves)))
    return std::fill(drops.begin(), drops.end(), kNaN);
  // Features are shuffled one at a time, so one permutation serves them all.
  std::vector<RowIndex> donors = rows;
  shuffle(donors, random);
  std::vector<RowIndex> last_moved(X.n_features(), ~RowIndex{0});
  std::vector<std::vector<MovedRow>> moves(X.n_features());
  const std::size_t rows_per_checkpoint =
      1 + (kStepsPerCheckpoint / (1 + (tree.depth * tree.depth)));
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    for_each_move(
        tree.splits, X, rows[i], donors[i], last_moved,
        [&](std::size_t feature, LeafIndex leaf) { moves[feature].push_back({i, leaf}); });
    if (i % rows_per_checkpoint == 0) job.checkpoint();
  }
  for (std::size_t feature = 0; feature < drops.size(); ++feature) {
    drops[feature] = scorer.drop(moves[feature]);
    if (!moves[feature].empty()) job.checkpoint();
  }
}

}  // namespace detail

/// For each tree and feature, row-major, how far the tree's score on its out-of-bag rows drops when
/// the feature is shuffled among them; NaN for a tree whose rows have no score.
/// `X` and `y` are the training data, and rows count by `y.weights`.
inline std::vector<double> oob_permutation_importances(const Forest& forest, const TableView& X,
                                                       const Targets& y, const Bagging& bagging,
                                                       std::uint64_t seed = 0,
                                                       const Execution& execution = {},
                                                       Scoring scoring = Scoring::kDefault) {
  constexpr double kNanosecondsPerRow = 150;
  detail::check_features(forest.shape(), X.n_features());
  bagging.check_rows(X.n_rows());
  detail::check_targets(y, X.n_rows());
  const Description& description = forest.description();
  scoring = detail::scoring_for(forest.tree(0).compact(), scoring);
  if (scoring == Scoring::kConcordance) {
    Timeline::check(y);
  } else {
    require(y.n_outputs == forest.shape().n_outputs(), "y has ", y.n_outputs,
            " outputs, but the forest predicts ", forest.shape().n_outputs());
    description.require_estimate_of_y("permutation importance");
  }
  const auto checksum = description.facts.find(Description::kChecksumOfY);
  require(checksum == description.facts.end() ||
              checksum->second == std::to_string(detail::checksum_of_y(y)),
          "y must be the targets that the forest was fitted on, in the same order");

  detail::Job job(execution);
  const TableView table = X.by(Compressed::kRows);
  const auto n_trees = static_cast<double>(forest.n_trees());
  const std::size_t n_workers = job.workers_for(
      forest.n_trees(), kNanosecondsPerRow * n_trees * static_cast<double>(X.n_rows()));
  const detail::AllRows all(y);
  std::vector scorers(n_workers, detail::TreeScorer(scoring, all.rows()));
  std::vector<double> drops(forest.n_trees() * X.n_features());
  job.for_each(forest.n_trees(), n_workers, [&](std::size_t tree, std::size_t worker) {
    const Random random(
        detail::derive_key(detail::derive_key(seed, tree), forest.tree(tree).seed()));
    detail::permute_in_tree(forest.trees()[tree], table, all.rows(), bagging, scorers[worker],
                            random, job,
                            std::span(drops).subspan(tree * X.n_features(), X.n_features()));
    job.advance(1 / n_trees);
  });
  return drops;
}

}  // namespace hornbeam
