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
#include "hornbeam/detail/explain/leaf_losses.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"
#include "hornbeam/sampling/random.hpp"

namespace hornbeam {
namespace detail {

inline std::vector<RowIndex> shuffled(std::vector<RowIndex> rows, Random random) {
  for (auto n_left = static_cast<std::uint32_t>(rows.size()); n_left > 1; --n_left) {
    std::swap(rows[n_left - 1], rows[random.below(n_left)]);
  }
  return rows;
}

/// Calls `use(feature, leaf)` for each feature that leads `row` to another leaf when it has the
/// value of `donor`. Only the way below the first split that parts them is walked again.
/// `last_moved` holds, by feature, the last row that was led away.
template <class Use>
void for_each_detour(const Splits& splits, const TableView& X, RowIndex row, RowIndex donor,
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
    const Link detour = last_moved[asked] == row ? next : splits.next(at, swapped);
    if (detour != next) {
      last_moved[asked] = row;
      use(asked, splits.find_leaf(detour, swapped));
    }
    at = next;
  }
}

inline void permute_in_tree(const SharedTree& shared, const TableView& X, const Targets& y,
                            const Bagging& bagging, LeafLosses& losses, Random random, Job& job,
                            std::span<double> drops) {
  constexpr std::size_t kStepsPerCheckpoint = 1 << 16;
  const CompactTree& tree = shared->compact();
  const std::vector<Role> roles = bagging.roles(tree.bag);
  const std::vector<LeafIndex> leaves = training_leaves(shared, X, roles, job);
  const auto weight = [&](RowIndex row) { return y.weights.empty() ? 1.0 : y.weights[row]; };
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < X.n_rows(); ++row) {
    if (roles[row] == Role::kLeftOut && weight(row) > 0) rows.push_back(row);
  }
  // Features are shuffled one at a time, so one permutation serves them all.
  const std::vector<RowIndex> donors = shuffled(rows, random);

  losses.predict_with(tree);
  std::vector<RowIndex> last_moved(X.n_features(), ~RowIndex{0});
  const std::size_t rows_per_checkpoint =
      1 + (kStepsPerCheckpoint / (1 + (tree.depth * tree.depth)));
  double total_weight = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowIndex row = rows[i];
    const double own_loss = losses.loss(row, leaves[row]);
    for_each_detour(tree.splits, X, row, donors[i], last_moved,
                    [&](std::size_t feature, LeafIndex leaf) {
                      drops[feature] += weight(row) * (losses.loss(row, leaf) - own_loss);
                    });
    total_weight += weight(row);
    if (i % rows_per_checkpoint == 0) job.checkpoint();
  }
  for (double& drop : drops) drop = rows.empty() ? kNaN : drop / total_weight;
}

}  // namespace detail

/// For each tree and feature, row-major, how far the tree's accuracy or R^2 on its out-of-bag rows
/// drops when the feature is shuffled among them; NaN for a tree that left no row out.
/// `X` and `y` are the training data, and rows count by `y.weights`.
inline std::vector<double> oob_permutation_importances(const Forest& forest, const TableView& X,
                                                       const Targets& y, const Bagging& bagging,
                                                       std::uint64_t seed = 0,
                                                       const Execution& execution = {}) {
  constexpr double kNanosecondsPerRow = 150;
  detail::check_features(forest.shape(), X.n_features());
  bagging.check_rows(X.n_rows());
  detail::check_targets(y, X.n_rows());
  require(y.n_outputs == forest.shape().n_outputs(), "y has ", y.n_outputs,
          " outputs, but the forest predicts ", forest.shape().n_outputs());
  const Description& description = forest.description();
  description.require_estimate_of_y("permutation importance");
  const auto checksum = description.facts.find(Description::kChecksumOfY);
  require(checksum == description.facts.end() ||
              checksum->second == std::to_string(detail::checksum_of_y(y)),
          "y must be the targets that the forest was fitted on, in the same order");

  detail::Job job(execution);
  const TableView table = X.by(Compressed::kRows);
  const auto n_trees = static_cast<double>(forest.n_trees());
  const std::size_t n_workers = job.workers_for(
      forest.n_trees(), kNanosecondsPerRow * n_trees * static_cast<double>(X.n_rows()));
  std::vector<detail::LeafLosses> losses(n_workers, detail::LeafLosses(forest.shape(), y));
  std::vector<double> drops(forest.n_trees() * X.n_features());
  job.for_each(forest.n_trees(), n_workers, [&](std::size_t tree, std::size_t worker) {
    const Random random(
        detail::derive_key(detail::derive_key(seed, tree), forest.tree(tree).seed()));
    detail::permute_in_tree(forest.trees()[tree], table, y, bagging, losses[worker], random, job,
                            std::span(drops).subspan(tree * X.n_features(), X.n_features()));
    job.advance(1 / n_trees);
  });
  return drops;
}

}  // namespace hornbeam
