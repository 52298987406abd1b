// Meinshausen's quantile regression forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/answers/quantiles_of_rows.hpp"
#include "hornbeam/detail/bags/stored_bagging.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam {

/// A forest whose leaves list their training rows, whether or not a tree's bag held them, and whose
/// answer is any quantiles of those. Results are row-major arrays of (rows, outputs, levels).
class QuantileForest {
 public:
  /// `training_leaves` is `forest.apply(X)` of the training table. What is needed of it and of `y`,
  /// with its weights and groups, is copied.
  QuantileForest(const Forest& forest, std::span<const NodeId> training_leaves, const Targets& y,
                 const Execution& execution = {})
      : QuantileForest(forest, training_leaves, y, bags_if_honest(forest), execution) {}

  /// Honest trees need their bags, to leave out the rows that chose their splits.
  QuantileForest(Forest forest, std::span<const NodeId> training_leaves, const Targets& y,
                 const std::optional<Bagging>& bagging, const Execution& execution)
      : forest_(std::move(forest)), lists_(forest_.n_trees()) {
    require(bagging ? bagging->n_rows() == y.n_rows() : !has_honest_tree(forest_),
            "a quantile forest of honest trees needs the bags that all of them were drawn with");
    forest_.description().require_estimate_of_y("a quantile forest");
    require(training_leaves.size() % lists_.size() == 0,
            "each training row needs a leaf in each tree");
    detail::check_targets(y, training_leaves.size() / lists_.size());
    rows_ = {{y.y.begin(), y.y.end()}, y.weights_or_ones(), {y.groups.begin(), y.groups.end()}};
    detail::Job job(execution);
    for_each_tree(job, [&](std::size_t tree) { list_rows(training_leaves, tree, bagging); });
  }

  [[nodiscard]] std::size_t n_rows() const { return rows_.weights.size(); }
  [[nodiscard]] std::size_t n_outputs() const { return rows_.y.size() / n_rows(); }

  /// `levels` lie from 0 to 1, in any order.
  [[nodiscard]] std::vector<double> predict(const TableView& X, std::span<const double> levels,
                                            const Execution& execution = {}) const {
    std::vector<double> quantiles = room_for(X.n_rows(), levels);
    detail::Job job(execution);
    const detail::QuantilesOfRows combiner(
        {lists_, rows_.y, n_outputs(), levels, quantiles, &job},
        [weights = std::span(rows_.weights)](std::size_t /*row*/, std::size_t member) {
          return weights[member];
        });
    detail::combine_leaves(forest_.trees(), X, job, combiner, combiner.kCosts);
    return quantiles;
  }

  /// Predicts each training row from the trees that left it out, without its own target or those
  /// of its group. A row that no tree left out, or that has no weight, gets NaN.
  [[nodiscard]] std::vector<double> predict_out_of_bag(const Bagging& bagging,
                                                       std::span<const double> levels,
                                                       const Execution& execution = {}) const {
    require(bagging.n_rows() == n_rows(), "the bags are not those of the training rows");
    std::vector<double> quantiles = room_for(n_rows(), levels);
    detail::Job job(execution);
    const std::vector<std::vector<detail::LeafIndex>> leaves = leaves_out_of_bag(bagging, job);
    const detail::QuantilesOfRows combiner(
        {lists_, rows_.y, n_outputs(), levels, quantiles, &job},
        [&rows = rows_](std::size_t row, std::size_t member) {
          const bool is_kin =
              rows.groups.empty() ? member == row : rows.groups[member] == rows.groups[row];
          return is_kin ? 0 : rows.weights[member];
        });
    const auto [most_rows, nanoseconds_per_leaf] = combiner.kCosts;
    const auto n_leaves = static_cast<double>(n_rows() * lists_.size());
    std::vector combiners(job.workers_for(n_rows(), nanoseconds_per_leaf * n_leaves), combiner);
    const auto combine = [&](detail::RowRange rows, std::size_t worker) {
      for (std::size_t tree = 0; tree < lists_.size(); ++tree) {
        combiners[worker].add(rows, tree, std::span(leaves[tree]).subspan(rows.first, rows.size));
      }
      combiners[worker].finish(rows);
    };
    detail::for_each_row_block(job, n_rows(), most_rows, combiners.size(), combine);
    return quantiles;
  }

 private:
  struct TrainingRows {
    std::vector<double> y;
    std::vector<double> weights;
    std::vector<std::uint32_t> groups;
  };

  template <class Body>
  void for_each_tree(detail::Job& job, const Body& body) const {
    constexpr double kNanosecondsPerRow = 10;
    const double cost = kNanosecondsPerRow * static_cast<double>(lists_.size() * n_rows());
    job.for_each(lists_.size(), job.workers_for(lists_.size(), cost),
                 [&](std::size_t tree, std::size_t) { body(tree); });
  }

  static bool has_honest_tree(const Forest& forest) {
    return std::ranges::any_of(forest.trees(),
                               [](const auto& tree) { return tree->compact().bag.is_honest; });
  }

  static std::optional<Bagging> bags_if_honest(const Forest& forest) {
    if (!has_honest_tree(forest)) return std::nullopt;
    return detail::stored_bagging(forest.description());
  }

  void list_rows(std::span<const NodeId> training_leaves, std::size_t tree,
                 const std::optional<Bagging>& bagging) {
    const detail::CompactTree& own = forest_.tree(tree).compact();
    std::vector<detail::LeafIndex> leaf_of_node(own.n_nodes(), detail::kNoLeaf);
    for (detail::LeafIndex leaf = 0; leaf < own.n_leaves(); ++leaf) {
      leaf_of_node[own.node_of(leaf)] = leaf;
    }
    std::vector<detail::Role> roles;
    if (bagging && own.bag.is_honest) roles = bagging->roles(own.bag);
    std::vector<detail::LeafIndex> leaves;
    std::vector<RowIndex> rows;
    for (RowIndex row = 0; row < n_rows(); ++row) {
      const NodeId node = training_leaves[(row * lists_.size()) + tree];
      require(node < own.n_nodes() && leaf_of_node[node] != detail::kNoLeaf, "tree ", tree,
              " has no leaf ", node);
      if (!roles.empty() && roles[row] == detail::Role::kOnlySplits) continue;
      leaves.push_back(leaf_of_node[node]);
      rows.push_back(row);
    }
    lists_[tree] = {own.n_leaves(), leaves, [&](std::size_t i) { return rows[i]; }};
  }

  /// By tree and row.
  std::vector<std::vector<detail::LeafIndex>> leaves_out_of_bag(const Bagging& bagging,
                                                                detail::Job& job) const {
    std::vector<std::vector<detail::LeafIndex>> leaves(lists_.size());
    for_each_tree(job, [&](std::size_t tree) {
      const std::vector<detail::Role> roles = bagging.roles(forest_.tree(tree).compact().bag);
      leaves[tree].assign(n_rows(), detail::kNoLeaf);
      for (detail::LeafIndex leaf = 0; leaf < forest_.tree(tree).n_leaves(); ++leaf) {
        for (const std::size_t row : lists_[tree][leaf]) {
          const bool is_left_out = roles[row] == detail::Role::kLeftOut && rows_.weights[row] > 0;
          leaves[tree][row] = is_left_out ? leaf : detail::kNoLeaf;
        }
      }
    });
    return leaves;
  }

  [[nodiscard]] std::vector<double> room_for(std::size_t n_asked,
                                             std::span<const double> levels) const {
    for (const double level : levels) {
      require(level >= 0 && level <= 1, "quantiles must lie from 0 to 1, but one is ", level);
    }
    return std::vector<double>(n_asked * n_outputs() * levels.size());
  }

  Forest forest_;
  TrainingRows rows_;
  std::vector<detail::LeafLists<RowIndex>> lists_;  ///< By tree.
};

}  // namespace hornbeam
