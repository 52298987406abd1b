// The only way to make a Tree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/support/require.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Takes the nodes of a tree in preorder. That leaves no way to state a cycle, and every index is
/// checked, so a tree that comes out is safe to walk whatever the source of its nodes.
class TreeWriter {
 public:
  TreeWriter(Shape shape, BagKey bag, std::vector<LevelOrder> orders = {})
      : tree_(checked(std::move(shape)), bag, std::move(orders)) {
    for (const LevelOrder& order : tree_.orders_) check_feature(order.feature());
  }

  void reserve(std::size_t n_nodes) {
    tree_.steps_.reserve(n_nodes);
    tree_.splits_.reserve(n_nodes / 2);
    tree_.nodes_.reserve(n_nodes);
    tree_.values_.reserve(n_nodes);
  }

  /// Gives the next node its value. `add_leaf` or `add_split` follows.
  void add_value(std::span<const double> value) {
    require(value.size() == tree_.shape_.n_values, "a node needs ", tree_.shape_.n_values,
            " values, but has ", value.size());
    tree_.values_.push_back(value);
    ++n_valued_;
  }

  /// The same, from the numbers that are not zero.
  void add_value(std::span<const SlotValue> entries) {
    std::size_t next_slot = 0;
    for (const SlotValue& entry : entries) {
      require(entry.slot >= next_slot && entry.slot < tree_.shape_.n_values,
              "the slots of a node's values must ascend and lie below ", tree_.shape_.n_values);
      next_slot = entry.slot + 1;
    }
    tree_.values_.push_back(entries);
    ++n_valued_;
  }

  /// The same, from a node of a tree of this shape.
  void add_value(const NodeValues& source, std::size_t node) {
    tree_.values_.push_back(source, node);
    ++n_valued_;
  }

  /// A rule of another tree, restated for this one. Orders are copied from `source` as they are
  /// first used, which leaves out the unused and numbers the rest alike however the tree grew.
  SplitRule adopt(SplitRule rule, std::span<const LevelOrder> source) {
    if (!rule.is_categorical()) return rule;
    adopted_.resize(source.size(), SplitRule::kNumeric);
    std::int32_t& own = adopted_.at(static_cast<std::size_t>(rule.order));
    if (own == SplitRule::kNumeric) {
      own = static_cast<std::int32_t>(tree_.orders_.size());
      tree_.orders_.push_back(source[static_cast<std::size_t>(rule.order)]);
    }
    rule.order = own;
    return rule;
  }

  void add_leaf(const NodeStats& stats) {
    const auto node = static_cast<NodeId>(tree_.n_nodes());
    add_node(stats, Step::leaf(node, next_.place));
    is_complete_ = waiting_.empty();
    if (is_complete_) return;
    next_ = waiting_.back();
    waiting_.pop_back();
    tree_.splits_[(next_.place / 2) - 1].right = node + 1;
  }

  void add_split(const NodeStats& stats, const SplitRule& rule, double gain) {
    const auto left = static_cast<StepIndex>(tree_.steps_.size());
    add_node(stats, {order_key(rule.threshold), input_of(rule), !rule.missing_left, left});
    tree_.steps_.emplace_back();
    tree_.steps_.emplace_back();
    tree_.splits_.emplace_back().gain = gain;

    next_ = {left, next_.depth + 1};
    waiting_.emplace_back() = {left + 1, next_.depth};
    tree_.depth_ = std::max<std::size_t>(tree_.depth_, next_.depth);
  }

  /// Whether every split has both children.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  [[nodiscard]] Tree finish() && {
    require(is_complete_, "the tree ends before each split has two children");
    return std::move(tree_);
  }

 private:
  /// A place that a node has yet to fill.
  struct Vacancy {
    StepIndex place = 0;
    std::uint32_t depth = 0;
  };

  static Shape checked(Shape shape) {
    require(shape.n_features >= 1 && shape.n_features <= kMostItems && shape.n_values >= 1 &&
                shape.n_values <= kMostItems,
            "a tree needs from 1 to ", kMostItems, " features and values");
    const auto& classes = shape.n_classes;
    require(classes.empty() ||
                (std::ranges::count(classes, 0U) == 0 &&
                 std::accumulate(classes.begin(), classes.end(), std::size_t{0}) == shape.n_values),
            "a classifier needs one value for each class, and a class for each output");
    return shape;
  }

  void check_feature(std::size_t feature) const {
    require(feature < tree_.shape_.n_features, "a tree of ", tree_.shape_.n_features,
            " features cannot split on feature ", feature);
  }

  [[nodiscard]] std::uint32_t input_of(const SplitRule& rule) const {
    require(!std::isnan(rule.threshold), "a split's threshold is NaN");
    check_feature(rule.feature);
    if (!rule.is_categorical()) return rule.feature;
    const auto order = static_cast<std::size_t>(rule.order);
    require(order < tree_.orders_.size() && tree_.orders_[order].feature() == rule.feature,
            "a split names an order of levels that its feature does not have");
    return static_cast<std::uint32_t>(tree_.shape_.n_features + order);
  }

  void add_node(const NodeStats& stats, const Step& step) {
    require(!is_complete_, "the tree goes on after its last leaf");
    require(n_valued_ == tree_.n_nodes() + 1, "each node needs one value");
    require(n_valued_ < 2 * kMostItems, "the tree has too many nodes");
    tree_.steps_[next_.place] = step;
    tree_.nodes_.emplace_back() = {stats.impurity, stats.weight, stats.n_rows, next_.place};
  }

  Tree tree_;
  Vacancy next_;
  std::vector<Vacancy> waiting_;
  std::vector<std::int32_t> adopted_;
  std::size_t n_valued_ = 0;
  bool is_complete_ = false;
};

}  // namespace hornbeam::detail
