// Makes a Tree of nodes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/model/derivable_columns.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// A tree's parts. TreeWriter gathers them from the root down, TreeDecoder from the leaves up, and
/// NodeFiller in any order. Each sees to it that the links form a tree, and that inputs and slots
/// are in range. The steps that are taken once stay out of their flattened loops.
struct TreeDraft {
  [[gnu::noinline]] TreeDraft(Shape its_shape, BagKey its_bag, std::vector<LevelOrder> its_orders)
      : shape(std::move(its_shape)), bag(its_bag), orders(std::move(its_orders)) {
    require(shape.n_features >= 1 && shape.n_features <= kMostItems && shape.n_values >= 1 &&
                shape.n_values <= kMostItems,
            "a tree needs from 1 to ", kMostItems, " features and values");
    const auto& classes = shape.n_classes;
    require(classes.empty() ||
                (std::ranges::count(classes, 0U) == 0 &&
                 std::accumulate(classes.begin(), classes.end(), std::size_t{0}) == shape.n_values),
            "a classifier needs one value for each class, and a class for each output");
    for (const LevelOrder& order : orders) check_feature(order.feature());
  }

  void check_feature(std::size_t feature) const {
    require(feature < shape.n_features, "a tree of ", shape.n_features,
            " features cannot split on feature ", feature);
  }

  [[gnu::noinline]] void reserve(std::size_t n_splits) {
    splits.reserve(n_splits);
    leaf_values.reserve(n_splits + 1);
    left_turns.reserve(n_splits + 1);
    leaf_rows.reserve(n_splits + 2);
  }

  /// Returns the own number of one of another tree's orders. They are copied as they are first
  /// used, which leaves out the unused and numbers the rest alike however the tree grew.
  [[gnu::noinline]] std::size_t add_order_once(std::size_t order,
                                               std::span<const LevelOrder> source) {
    copied_orders.resize(source.size());
    std::optional<std::size_t>& own = copied_orders.at(order);
    if (own) return *own;
    orders.push_back(source[order]);
    return own.emplace(orders.size() - 1);
  }

  void add_leaf(const NodeStats& stats, ValueView value, std::size_t n_left_turns) {
    left_turns.push_back(static_cast<std::uint32_t>(n_left_turns));
    leaf_rows.push_back(stats.n_rows);
    leaf_values.push_back(value);
    leaf_statistics.push_back(stats);
  }

  /// For leaves that were added last to first.
  [[gnu::noinline]] void reverse_leaves() {
    std::ranges::reverse(left_turns);
    std::ranges::reverse(leaf_rows);
    leaf_values.reverse();
    leaf_statistics.reverse();
  }

  [[nodiscard, gnu::noinline]] Tree finish() && {
    leaf_values.pack();
    leaf_statistics.shrink_to_fit();
    split_statistics.values.shrink_to_fit();
    leaf_rows.push_back(0);
    std::exclusive_scan(leaf_rows.begin(), leaf_rows.end(), leaf_rows.begin(), 0U);
    return Tree({Splits(shape.n_features, std::move(orders), splits, leaf_rows),
                 std::move(leaf_values), std::move(shape), bag, depth, PackedIntegers(left_turns),
                 std::move(leaf_statistics), std::move(split_statistics)});
  }

  Shape shape;
  BagKey bag;
  std::vector<LevelOrder> orders;
  std::vector<std::optional<std::size_t>> copied_orders;  ///< By their number in the source.
  std::vector<Split> splits;                              ///< In preorder.
  std::uint32_t depth = 0;
  std::vector<std::uint32_t> left_turns;
  std::vector<std::uint32_t> leaf_rows;
  LeafValues leaf_values{shape};
  LeafStatistics leaf_statistics;
  SplitStatistics split_statistics{shape};
};

/// Takes the nodes of a tree in preorder. That leaves no way to state a cycle, and every index is
/// checked, so a tree that comes out is safe to walk whatever the source of its nodes.
class TreeWriter {
 public:
  TreeWriter(Shape shape, BagKey bag, std::vector<LevelOrder> orders = {})
      : tree_(std::move(shape), bag, std::move(orders)) {}

  void reserve(std::size_t n_nodes) { tree_.reserve(n_nodes / 2); }

  /// A rule of another tree, restated for this one.
  SplitRule copy_rule(SplitRule rule, std::span<const LevelOrder> source) {
    if (rule.is_categorical())
      rule.order = static_cast<std::int32_t>(
          tree_.add_order_once(static_cast<std::size_t>(rule.order), source));
    return rule;
  }

  [[nodiscard]] bool is_complete() const { return waiting_.empty(); }

  [[gnu::flatten]] void add_leaf(const NodeStats& stats, const ValueView& value) {
    link_next(link_to_leaf(static_cast<LeafIndex>(tree_.leaf_rows.size())));
    waiting_.pop_back();
    tree_.add_leaf(stats, checked(value), waiting_.size());
    if (given_) given_->add(stats, value, std::nullopt);
  }

  /// A split whose statistics are the Mixture of its children's. That goes for all or none.
  [[gnu::flatten]] void add_split(const SplitRule& rule) {
    require(!std::isnan(rule.threshold), "a split's threshold is NaN");
    require(tree_.splits.size() + 1 < kMostItems, "the tree has too many nodes");
    const auto at = static_cast<Link>(tree_.splits.size());
    link_next(at);
    tree_.splits.emplace_back(checked_input(rule), rule.threshold, rule.missing_left);
    const std::uint32_t depth = waiting_.back().depth + 1;
    waiting_.back() = {at, 1, depth};
    waiting_.emplace_back() = {at, 0, depth};
    tree_.depth = std::max(tree_.depth, depth);
  }

  [[gnu::flatten]] void add_split(const SplitRule& rule, const NodeStats& stats,
                                  const ValueView& value, double gain) {
    add_split(rule);
    if (!given_) given_.emplace(tree_.shape, tree_.splits.capacity() + 1);
    given_->add(stats, checked(value), gain);
  }

  /// Keeps of the splits' statistics only those that the leaves do not give.
  [[nodiscard, gnu::noinline]] Tree finish(Match match = Match::kExactly) && {
    require(is_complete(), "the tree ends before each split has two children");
    if (given_) given_->keep_others(tree_.splits, match, tree_.split_statistics);
    return std::move(tree_).finish();
  }

 private:
  /// A child that has yet to come.
  struct OpenChild {
    Link parent;
    std::uint32_t side;
    std::uint32_t depth;
  };

  [[nodiscard]] ValueView checked(ValueView value) const {
    require(value.slots != nullptr || value.size() == 0 || value.size() == tree_.shape.n_values,
            "a node needs ", tree_.shape.n_values, " values, but has ", value.size());
    for (std::size_t i = 0; value.slots != nullptr && i < value.size(); ++i) {
      require(
          value.slots[i] < tree_.shape.n_values && (i == 0 || value.slots[i - 1] < value.slots[i]),
          "the slots of a node's values must ascend and lie below ", tree_.shape.n_values);
    }
    return value;
  }

  [[nodiscard]] std::uint32_t checked_input(const SplitRule& rule) const {
    tree_.check_feature(rule.feature);
    const auto order = static_cast<std::size_t>(rule.order);
    require(!rule.is_categorical() || (order < std::min(tree_.orders.size(), kMostItems) &&
                                       tree_.orders[order].feature() == rule.feature),
            "a split names an order of levels that its feature does not have");
    return Splits::input_of(rule, tree_.shape.n_features);
  }

  void link_next(Link link) {
    require(!is_complete(), "the tree goes on after its last leaf");
    const auto& [parent, side, depth] = waiting_.back();
    if (depth > 0) tree_.splits[static_cast<std::size_t>(parent)].children[side] = link;
  }

  TreeDraft tree_;
  std::optional<DerivableColumns> given_;
  std::vector<OpenChild> waiting_{OpenChild{}};  ///< One for each left turn, and the next node's.
};

}  // namespace hornbeam::detail
