// Meinshausen's quantile regression forest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/answers/weighted_rows.hpp"
#include "hornbeam/detail/support/job.hpp"
#include "hornbeam/detail/support/row_blocks.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/sampling/bagging.hpp"

namespace hornbeam {

/// Predicts any quantiles from a fitted forest. Each tree spreads an equal weight over the training
/// rows that share the new row's leaf, whether or not its bag held them.
/// Results are row-major arrays of (rows, outputs, levels).
class QuantileForest {
 public:
  /// `training_leaves` is `forest.apply(X)` of the training table. What is needed of it and of `y`,
  /// with its weights and groups, is copied.
  QuantileForest(Forest forest, std::span<const NodeId> training_leaves, const Targets& y,
                 const Execution& execution = {})
      : forest_(std::move(forest)),
        y_(y.y.begin(), y.y.end()),
        groups_(y.groups.begin(), y.groups.end()),
        members_(forest_.n_trees()) {
    forest_.description().require_estimate_of_y("a quantile forest");
    check_targets(y, training_leaves.size() / forest_.n_trees());
    weights_ = y.weights_or_ones();
    check_size(training_leaves);
    Job job(execution);
    for_each_tree(job, [&](std::size_t tree) { list_members(training_leaves, tree); });
  }

  [[nodiscard]] std::size_t n_rows() const { return weights_.size(); }
  [[nodiscard]] std::size_t n_outputs() const { return y_.size() / n_rows(); }

  /// `levels` lie from 0 to 1, in any order.
  [[nodiscard]] std::vector<double> predict(const TableView& X, std::span<const double> levels,
                                            const Execution& execution = {}) const {
    check_features(forest_.shape(), X.n_features());
    const TableView table = X.by(Compressed::kRows);
    Job job(execution);
    return by_blocks(X.n_rows(), levels, job, [&](std::size_t first, std::size_t size) {
      std::vector<NodeId> leaves(size * forest_.n_trees());
      LeafFinder finder(table);
      finder.select(first, size, forest_.n_trees());
      for (std::size_t tree = 0; tree < forest_.n_trees(); ++tree) {
        std::ranges::copy(finder.find(forest_.tree(tree)), &leaves[tree * size]);
        job.checkpoint();
      }
      return [this, first, size, leaves = std::move(leaves)](std::size_t row, std::size_t tree,
                                                             detail::WeightedRows& rows) {
        rows.add(members_[tree].of(leaves[(tree * size) + row - first]),
                 [&](RowIndex member) { return weights_[member]; });
      };
    });
  }

  /// Predicts each training row from the trees that left it out, without its own target or those
  /// of its group. A row that no tree left out, or that has no weight, gets NaN.
  [[nodiscard]] std::vector<double> predict_out_of_bag(std::span<const NodeId> training_leaves,
                                                       const Bagging& bagging,
                                                       std::span<const double> levels,
                                                       const Execution& execution = {}) const {
    check_size(training_leaves);
    require(bagging.n_rows() == n_rows(), "the bags are not those of the training rows");
    Job job(execution);
    std::vector<std::vector<bool>> is_in_bag(forest_.n_trees());
    for_each_tree(job, [&](std::size_t tree) {
      const std::vector<std::uint32_t> counts = bagging.counts(forest_.tree(tree).bag());
      is_in_bag[tree].assign(counts.begin(), counts.end());
    });
    const auto weigh = [&](std::size_t row, std::size_t tree, detail::WeightedRows& rows) {
      if (is_in_bag[tree][row] || weights_[row] == 0) return;
      rows.add(members_[tree].of(leaf_of(training_leaves, row, tree)), [&](RowIndex member) {
        const bool is_kin = groups_.empty() ? member == row : groups_[member] == groups_[row];
        return is_kin ? 0 : weights_[member];
      });
    };
    return by_blocks(n_rows(), levels, job, [&](std::size_t, std::size_t) { return weigh; });
  }

 private:
  /// One tree's training rows, leaf after leaf.
  struct Members {
    std::vector<RowIndex> rows;
    std::vector<std::uint32_t> starts;  ///< By node.

    [[nodiscard]] std::span<const RowIndex> of(NodeId leaf) const {
      return std::span(rows).subspan(starts[leaf], starts[leaf + 1] - starts[leaf]);
    }
  };

  void check_size(std::span<const NodeId> training_leaves) const {
    require(training_leaves.size() == n_rows() * forest_.n_trees(),
            "each training row needs a leaf in each tree");
  }

  [[nodiscard]] NodeId leaf_of(std::span<const NodeId> training_leaves, std::size_t row,
                               std::size_t tree) const {
    const NodeId leaf = training_leaves[(row * forest_.n_trees()) + tree];
    require(leaf < forest_.tree(tree).n_nodes() && forest_.tree(tree).is_leaf(leaf), "tree ", tree,
            " has no leaf ", leaf);
    return leaf;
  }

  template <class Body>
  void for_each_tree(Job& job, const Body& body) const {
    constexpr double kNanosecondsPerRow = 10;
    const std::size_t n_trees = forest_.n_trees();
    const double cost = kNanosecondsPerRow * static_cast<double>(n_trees * n_rows());
    job.for_each(n_trees, job.workers_for(n_trees, cost),
                 [&](std::size_t tree, std::size_t) { body(tree); });
  }

  void list_members(std::span<const NodeId> training_leaves, std::size_t tree) {
    auto& [rows, starts] = members_[tree];
    std::vector<NodeId> leaves(n_rows());
    starts.resize(forest_.tree(tree).n_nodes() + 1);
    for (std::size_t row = 0; row < n_rows(); ++row) {
      leaves[row] = leaf_of(training_leaves, row, tree);
      ++starts[leaves[row]];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    rows.resize(n_rows());
    for (RowIndex row = 0; row < n_rows(); ++row) rows[--starts[leaves[row]]] = row;
  }

  /// `prepare(first, size)` gives a block's `weigh(row, tree, WeightedRows&)`.
  template <class Prepare>
  std::vector<double> by_blocks(std::size_t n_asked, std::span<const double> levels, Job& job,
                                const Prepare& prepare) const {
    constexpr std::size_t kRowsAtOnce = 512;
    constexpr double kNanosecondsPerLeaf = 200;
    for (const double level : levels) {
      require(level >= 0 && level <= 1, "quantiles must lie from 0 to 1, but one is ", level);
    }
    const std::size_t width = n_outputs() * levels.size();
    std::vector<double> quantiles(n_asked * width);
    const std::size_t n_workers = job.workers_for(
        n_asked, kNanosecondsPerLeaf * static_cast<double>(n_asked * forest_.n_trees()));
    std::vector<detail::WeightedRows> weighted(n_workers, detail::WeightedRows(n_rows()));
    const auto predict_block = [&](std::size_t first, std::size_t size, std::size_t worker) {
      const auto weigh = prepare(first, size);
      for (std::size_t row = first; row < first + size; ++row) {
        for (std::size_t tree = 0; tree < forest_.n_trees(); ++tree) {
          weigh(row, tree, weighted[worker]);
          if (tree % 16 == 0) job.checkpoint();
        }
        weighted[worker].take_quantiles(y_, levels, quantiles.data() + (row * width));
      }
      job.advance(static_cast<double>(size) / static_cast<double>(n_asked));
    };
    detail::for_each_row_block(job, n_asked, kRowsAtOnce, n_workers, predict_block);
    return quantiles;
  }

  Forest forest_;
  std::vector<double> y_;
  std::vector<double> weights_;
  std::vector<std::uint32_t> groups_;
  std::vector<Members> members_;  ///< By tree.
};

}  // namespace hornbeam
