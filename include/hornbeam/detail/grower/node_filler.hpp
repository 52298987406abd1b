// Turns a tree's splits into a Tree: fills its leaves from their rows, and the nodes above them.
//
// It takes nothing from the search but the splits, and gains that would cost as much again. So
// every kernel gives the same values, and other rows can fill the leaves than those that chose the
// splits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/grower/leaf_contents.hpp"
#include "hornbeam/detail/grower/leaf_filler.hpp"
#include "hornbeam/detail/grower/solved_nodes.hpp"
#include "hornbeam/detail/model/mixture.hpp"
#include "hornbeam/detail/model/tree_writer.hpp"

namespace hornbeam::detail {

class NodeFiller {
 public:
  NodeFiller(const Training& training, const Sample& sample)
      : training_(&training),
        sample_(&sample),
        criterion_(training.settings().criterion),
        classes_(dynamic_cast<const SlotCriterion*>(criterion_)),
        statistics_(training.statistics()),
        leaves_(training, sample, weights_),
        table_{{}, ValueTable(training.shape())},
        value_(training.shape().n_values) {}

  Tree fill(const GrowingTree& tree, BagKey bag, bool needs_values, RowLists& lists) {
    needs_values_ = needs_values;
    weights_.assign(*sample_, lists);
    const bool needs_only_leaves = leaves_.mixes_all() &&
                                   training_->settings().monotonic_cst.empty() &&
                                   training_->plan().leaves == LeafContents::kNothing;
    return needs_only_leaves ? fill_leaves(tree, bag) : fill_all(tree, bag);
  }

  /// Of the last tree, if its leaves are to hold more.
  [[nodiscard]] FilledNodes nodes() const { return {*sample_, table_, ranges_}; }

 private:
  [[nodiscard]] Rows rows(RowRun range) const {
    return sample_->rows(range.begin, range.end - range.begin);
  }
  [[nodiscard]] const Summarizer& summarizer() const { return leaves_.summarizer(); }

  Tree fill_all(const GrowingTree& tree, BagKey bag) {
    list_nodes(tree);
    if (statistics_ != nullptr && statistics_->equation() != nullptr) {
      solved_.fill(*statistics_->equation(), *sample_, leaves_, ranges_, table_);
    } else {
      summarize_nodes();
    }
    if (summarizer().goes_by_totals()) apply_formulas();
    find_gains();
    TreeWriter writer(training_->shape(), bag);
    write(writer, tree);
    return std::move(writer).finish(Match::kUpToRounding);
  }

  /// The fast path, where a Tree keeps no statistic of a split.
  [[gnu::flatten]] Tree fill_leaves(const GrowingTree& tree, BagKey bag) {
    TreeDraft draft(training_->shape(), bag, {});
    draft.reserve(tree.n_leaves() - 1);
    for (LeafIndex leaf = 0; leaf < tree.n_leaves(); ++leaf) {
      leaves_.summarize_leaf(tree.first_row(leaf), tree.first_row(leaf + 1),
                             [&](const NodeStats& stats, ValueView value) {
                               draft.add_leaf(stats, value, tree.left_turns()[leaf]);
                             });
    }
    draft.depth = tree.depth();
    draft.splits.resize(tree.n_leaves() - 1);
    const std::size_t n_features = draft.shape.n_features;
    tree.for_each_split([&, splits = draft.splits.data()](
                            const GrownSplit& grown, GrowingTree::Leaves leaves, const double*) {
      const SplitRule rule = weights_.rule_of(grown);
      const auto link = [](LeafIndex first, LeafIndex end, std::uint32_t left_turns) {
        const Link if_leaf = -static_cast<Link>(end - first == 1);
        return static_cast<Link>(first + (left_turns & ~static_cast<std::uint32_t>(if_leaf))) ^
               if_leaf;
      };
      Split* split =
          std::construct_at(splits + leaves.first + grown.left_turns,
                            Splits::input_of(rule, n_features), rule.threshold, rule.missing_left);
      split->children = {link(leaves.first, leaves.right, grown.left_turns + 1),
                         link(leaves.right, leaves.end, grown.left_turns)};
    });
    for (Split& split :
         std::span(draft.splits).first(tree.orders().empty() ? 0 : draft.splits.size())) {
      if (split.input() >= n_features)
        split.set_input(static_cast<std::uint32_t>(
            n_features + draft.add_order_once(split.input() - n_features, tree.orders())));
    }
    return std::move(draft).finish();
  }

  void list_nodes(const GrowingTree& tree) {
    tree.list_nodes(table_.nodes,
                    [this](const GrownSplit& split) { return weights_.rule_of(split); });
    ranges_.resize(table_.size());
    LeafIndex leaf = tree.n_leaves();
    for (NodeId id = table_.size(); id-- > 0;) {
      leaf -= table_[id].is_leaf() ? 1 : 0;
      ranges_[id] = {tree.first_row(leaf), table_[id].is_leaf() ? tree.first_row(leaf + 1)
                                                                : ranges_[table_[id].right].end};
    }
  }

  /// Means, shares and risks are mixed from the children's. Anything else takes a pass over the
  /// rows.
  void summarize_nodes() {
    const bool mixes = classes_ != nullptr || summarizer().goes_by_totals() ||
                       training_->plan().leaves == LeafContents::kEvents;
    Mixture mixture(training_->shape());
    table_.reversed_values.clear();
    for (NodeId id = table_.size(); id-- > 0;) {
      NodeTable::Node& node = table_.nodes[id];
      const auto keep = [&](const NodeStats& stats, ValueView value) {
        node.stats = stats;
        table_.reversed_values.push_back(value);
      };
      if (node.is_leaf()) {
        leaves_.summarize_leaf(ranges_[id].begin, ranges_[id].end, keep);
      } else if (mixes) {
        mixture.mix(table_[id + 1].stats, table_.value(id + 1), table_[node.right].stats,
                    table_.value(node.right));
        keep(mixture.stats(), mixture.value());
        if (classes_ != nullptr)
          node.stats.impurity =
              classes_->impurity_of(mixture.value().numbers, training_->targets().n_outputs);
      } else {
        leaves_.checkpoint_after(ranges_[id].end - ranges_[id].begin);
        leaves_.summarize(rows(ranges_[id]), keep);
      }
    }
  }

  /// Adds up the totals from the leaves, and asks the criterion about all nodes at once.
  void apply_formulas() {
    const std::size_t n = table_.size();
    const std::size_t k = statistics_->size();
    double* totals = totals_.take((1 + k) * n);
    for (NodeId id = table_.size(); id-- > 0;) {
      if (table_[id].is_leaf()) summarizer().add_up(rows(ranges_[id]), totals + id, n);
      for (double* own = totals; !table_[id].is_leaf() && own != totals + ((1 + k) * n); own += n) {
        own[id] = own[id + 1] + own[table_[id].right];
      }
    }
    const TotalsBlock nodes{totals, n, n, k};
    const std::size_t width = value_.size();
    double* answers = answers_.take(n * width);
    if (criterion_->has_impurity()) statistics_->criterion().score_groups(nodes, {answers, n});
    for (NodeId id = 0; id < n; ++id) {
      table_.nodes[id].stats.impurity =
          criterion_->has_impurity() ? leaves_.checked_impurity(answers[id]) : kNaN;
    }
    if (!statistics_->traits().has_value) return;
    statistics_->criterion().write_values(nodes, {answers, n * width});
    const std::span<double> values(answers, n * width);
    if (training_->has_unchosen_nodes()) inherit_undefined(values);
    if (needs_values_) static_cast<void>(leaves_.checked(values));
    table_.reversed_values.clear();
    for (std::size_t id = n; id-- > 0;)
      table_.reversed_values.push_back({values.subspan(id * width, width)});
  }

  /// A node whose rows give no finite value takes its parent's.
  void inherit_undefined(std::span<double> values) const {
    const auto value_of = [=, width = value_.size()](NodeId id) {
      return values.subspan(id * width, width);
    };
    for (NodeId id = 0; id < table_.size(); ++id) {
      if (table_[id].is_leaf()) continue;
      for (const std::span<double> child : {value_of(id + 1), value_of(table_[id].right)}) {
        if (!std::ranges::all_of(child, [](double x) { return std::isfinite(x); }))
          std::ranges::copy(value_of(id), child.begin());
      }
    }
  }

  void find_gains() {
    const double root_weight = table_[0].stats.weight;
    const bool has_impurity = criterion_->has_impurity();
    const bool has_totals = summarizer().goes_by_totals();
    const double* scores = has_totals && !has_impurity ? score_splits() : nullptr;
    for (NodeId id = 0; id < table_.size(); ++id) {
      NodeTable::Node& node = table_.nodes[id];
      if (node.is_leaf()) continue;
      const double share = node.stats.weight / root_weight;
      if (!std::isnan(node.gain)) {
        node.gain /= root_weight;
      } else if (scores != nullptr) {
        node.gain = std::max(0.0, *scores++) * share;
      } else if (statistics_ != nullptr && statistics_->traits().relabels) {
        const NodeSummary own{node.stats.weight, node.stats.impurity};
        node.gain = std::max(0.0, criterion_->impurity_improvement(
                                      rows(ranges_[id + 1]), rows(ranges_[node.right]), own)) *
                    share;
      } else {
        node.gain = gain_by_impurities(node.stats, table_[id + 1].stats, table_[node.right].stats,
                                       root_weight);
      }
    }
  }

  /// Of each split, in preorder.
  const double* score_splits() {
    const std::size_t n = table_.size();
    const std::size_t k = statistics_->size();
    SideBlock sides;
    sides.reserve(1 + k, n / 2);
    for (NodeId id = 0, split = 0; id < n; split += table_[id++].is_leaf() ? 0 : 1) {
      for (std::size_t j = 0; !table_[id].is_leaf() && j <= k; ++j) {
        sides.left(j)[split] = totals_[(j * n) + id + 1];
        sides.right(j)[split] = totals_[(j * n) + table_[id].right];
      }
    }
    if (n > 1)
      statistics_->criterion().score_any(sides.lefts(n / 2), sides.rights(n / 2), value_.size(),
                                         {answers_.data(), n / 2});
    return answers_.data();
  }

  void write(TreeWriter& writer, const GrowingTree& tree) {
    const bool is_monotonic = !training_->settings().monotonic_cst.empty();
    std::vector<Bounds> bounds(is_monotonic ? table_.size() : 0);
    writer.reserve(table_.size());
    for (NodeId id = 0; id < table_.size(); ++id) {
      leaves_.checkpoint_after(1);
      const NodeTable::Node& node = table_[id];
      const ValueView value = is_monotonic ? within_bounds(id, bounds) : table_.value(id);
      if (node.is_leaf()) {
        writer.add_leaf(node.stats, value);
      } else {
        writer.add_split(writer.copy_rule(node.rule, tree.orders()), node.stats, value, node.gain);
      }
    }
  }

  /// Returns a node's value, and hands its bounds on to its children. The search went by values of
  /// its own, which rounding, a tied median or other rows can set apart from these.
  ValueView within_bounds(NodeId id, std::span<Bounds> bounds) {
    const NodeTable::Node& node = table_[id];
    if (!node.is_leaf()) {
      const auto [left, right] = bounds[id].divide(
          training_->settings().direction(node.rule.feature), table_.value(id + 1).numbers.back(),
          table_.value(node.right).numbers.back());
      bounds[id + 1] = left;
      bounds[node.right] = right;
    }
    value_.back() = bounds[id].clamp(table_.value(id).numbers.back());
    if (value_.size() == 2) value_.front() = 1 - value_.back();
    return {value_};
  }

  const Training* training_;
  const Sample* sample_;
  const Criterion* criterion_;
  const SlotCriterion* classes_;
  const RowStatistics* statistics_;
  bool needs_values_ = true;  ///< Else a formula may give NaN even for the root.
  RunningWeights weights_;
  LeafFiller leaves_;
  NodeTable table_;
  std::vector<RowRun> ranges_;  ///< Of each node's rows.
  SolvedNodes solved_;

  std::vector<double> value_;
  Scratch<double> totals_;
  Scratch<double> answers_;
};

}  // namespace hornbeam::detail
