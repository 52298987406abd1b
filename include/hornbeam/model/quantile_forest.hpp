// Meinshausen's quantile regression forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/targets.hpp"
#include "hornbeam/detail/answers/sorted_leaves.hpp"
#include "hornbeam/detail/bags/stored_bagging.hpp"
#include "hornbeam/detail/data/target_checks.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/detail/threads/row_blocks.hpp"
#include "hornbeam/model/calibration.hpp"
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
    for (const detail::LeafLists<RowIndex>& lists : lists_) {
      for (detail::LeafIndex leaf = 0; leaf < lists.size(); ++leaf)
        usual_leaf_size_ += static_cast<double>(lists[leaf].size() * lists[leaf].size());
    }
    usual_leaf_size_ /= static_cast<double>(training_leaves.size());
  }

  [[nodiscard]] std::size_t n_rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t n_outputs() const { return rows_.n_outputs(); }

  /// `levels` lie from 0 to 1, in any order.
  [[nodiscard]] std::vector<double> predict(const TableView& X, std::span<const double> levels,
                                            const Execution& execution = {}) const {
    return predict_at(X, levels_by_output(levels), execution);
  }

  /// Predicts each training row from the trees that left it out, without its own target or those
  /// of its group. A row that no tree left out, or that has no weight, gets NaN.
  [[nodiscard]] std::vector<double> predict_out_of_bag(const Bagging& bagging,
                                                       std::span<const double> levels,
                                                       const Execution& execution = {}) const {
    const std::vector<double> all_levels = levels_by_output(levels);
    std::vector<double> quantiles(n_rows() * all_levels.size());
    detail::Job job(execution);
    const detail::Lazy<Sorted> by_group;
    with_answer(all_levels, &by_group, quantiles, job,
                [&](const auto& answer) { answer_out_of_bag(bagging, answer, job); });
    return quantiles;
  }

  /// Finds where each out-of-bag row's target lies among its predicted quantiles.
  [[nodiscard]] Calibration calibrate(const Bagging& bagging,
                                      const Execution& execution = {}) const {
    detail::Job job(execution);
    const detail::Lazy<Sorted> by_group;
    const Sorted& all = sorted(job);
    const Sorted& excluded = sorted_by_group(by_group, job);
    std::vector found(n_outputs(), std::vector<Calibration::Row>(n_rows()));
    const auto answer = [&, mixture = detail::LeafMixture()](std::size_t row,
                                                             Leaves leaves) mutable {
      for (std::size_t output = 0; output < n_outputs(); ++output) {
        mixture.assign(all[output], leaves, &excluded[output], row);
        if (mixture.empty()) return;
        found[output][row] = {mixture.depth(rows_.y[(row * n_outputs()) + output]),
                              rows_.weights[row]};
      }
    };
    answer_out_of_bag(bagging, answer, job);
    return Calibration(std::move(found));
  }

  /// (rows, outputs, 2): the ends of intervals that cover that share of the out-of-bag rows.
  [[nodiscard]] std::vector<double> predict_interval(const TableView& X,
                                                     const Calibration& calibration,
                                                     double coverage,
                                                     const Execution& execution = {}) const {
    std::vector<double> levels;
    for (std::size_t output = 0; output < n_outputs(); ++output) {
      const double level = calibration.lower_level(coverage, output);
      levels.insert(levels.end(), {level, 1 - level});
    }
    return predict_at(X, levels, execution);
  }

 private:
  using Leaves = std::span<const detail::LeafIndex>;
  using Sorted = std::vector<detail::SortedLeaves>;  ///< By output.

  /// Here and below, `levels` has as many for each output.
  [[nodiscard]] std::vector<double> predict_at(const TableView& X, std::span<const double> levels,
                                               const Execution& execution) const {
    std::vector<double> quantiles(X.n_rows() * levels.size());
    detail::Job job(execution);
    with_answer(levels, nullptr, quantiles, job, [&](const auto& answer) {
      const detail::LeavesByRow combiner(X.n_rows(), lists_.size(), answer, job);
      detail::combine_leaves(forest_.trees(), X, job, combiner, combiner.kCosts);
    });
    return quantiles;
  }

  /// Calls `use` with the faster of two ways to answer a row. `by_group` is null unless the rows
  /// are the training rows, out of bag.
  template <class Use>
  void with_answer(std::span<const double> levels, const detail::Lazy<Sorted>* by_group,
                   std::span<double> out, detail::Job& job, const Use& use) const {
    constexpr double kRowsPerBisection = 20;
    const std::size_t width = levels.size();
    const std::size_t n_levels = width / n_outputs();
    if (usual_leaf_size_ <= kRowsPerBisection * static_cast<double>(n_levels)) {
      use([&, weighted = detail::WeightedRows(n_rows())](std::size_t row, Leaves leaves) mutable {
        const auto weight_of = [&](std::size_t other) {
          return by_group != nullptr && rows_.share_group(other, row) ? 0 : rows_.weights[other];
        };
        for (std::size_t tree = 0; tree < leaves.size(); ++tree) {
          if (leaves[tree] != detail::kNoLeaf) weighted.add(lists_[tree][leaves[tree]], weight_of);
        }
        weighted.take_quantiles(rows_.y, levels, out.data() + (row * width));
      });
      return;
    }
    const Sorted& all = sorted(job);
    const Sorted* excluded = by_group == nullptr ? nullptr : &sorted_by_group(*by_group, job);
    use([&, mixture = detail::LeafMixture(), seen = detail::SeenLeaves()](std::size_t row,
                                                                          Leaves leaves) mutable {
      double* to = out.data() + (row * width);
      if (const std::size_t earlier = excluded == nullptr ? seen.first_row(leaves, row) : row;
          earlier != row) {
        std::copy_n(out.data() + (earlier * width), width, to);
        return;
      }
      for (std::size_t output = 0; output < n_outputs(); ++output) {
        mixture.assign(all[output], leaves, excluded == nullptr ? nullptr : &(*excluded)[output],
                       row);
        for (const double level : levels.subspan(output * n_levels, n_levels))
          *to++ = mixture.quantile(level);
      }
    });
  }

  template <class Answer>
  void answer_out_of_bag(const Bagging& bagging, const Answer& answer, detail::Job& job) const {
    require(bagging.n_rows() == n_rows(), "the bags are not those of the training rows");
    const std::vector<std::vector<detail::LeafIndex>> leaves = leaves_out_of_bag(bagging, job);
    const detail::LeavesByRow combiner(n_rows(), lists_.size(), answer, job);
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
  }

  [[nodiscard]] Sorted sort_leaves(bool by_group, detail::Job& job) const {
    Sorted outputs;
    for (std::size_t output = 0; output < n_outputs(); ++output)
      outputs.emplace_back(rows_, output, lists_, by_group, job);
    return outputs;
  }

  const Sorted& sorted(detail::Job& job) const {
    return sorted_.get([&] { return sort_leaves(false, job); });
  }

  const Sorted& sorted_by_group(const detail::Lazy<Sorted>& by_group, detail::Job& job) const {
    return rows_.groups.empty() ? sorted(job)
                                : by_group.get([&] { return sort_leaves(true, job); });
  }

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

  [[nodiscard]] std::vector<double> levels_by_output(std::span<const double> levels) const {
    for (const double level : levels) {
      require(level >= 0 && level <= 1, "quantiles must lie from 0 to 1, but one is ", level);
    }
    std::vector<double> repeated;
    for (std::size_t output = 0; output < n_outputs(); ++output)
      repeated.insert(repeated.end(), levels.begin(), levels.end());
    return repeated;
  }

  Forest forest_;
  detail::TrainingRows rows_;
  std::vector<detail::LeafLists<RowIndex>> lists_;  ///< By tree.
  double usual_leaf_size_ = 0;  ///< The mean of those that the training rows are in.
  detail::Lazy<Sorted> sorted_;
};

}  // namespace hornbeam
