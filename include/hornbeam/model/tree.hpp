// A fitted tree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/detail/model/node_values.hpp"
#include "hornbeam/detail/model/step.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam {
namespace detail {
class TreeWriter;
}

/// The training rows that reached a node.
struct NodeStats {
  double impurity = 0;  ///< Per unit of weight; NaN for a criterion that only scores splits.
  double weight = 0;
  std::uint32_t n_rows = 0;  ///< Distinct rows, however often a bootstrap drew them.
};

/// The question that a node asks. A value up to the threshold goes left.
struct SplitRule {
  static constexpr std::int32_t kNumeric = -1;

  std::uint32_t feature = 0;
  double threshold = 0;
  bool missing_left = false;

  /// For a categorical feature, the tree's LevelOrder whose positions the threshold applies to.
  std::int32_t order = kNumeric;

  [[nodiscard]] bool is_categorical() const { return order != kNumeric; }
  bool operator==(const SplitRule&) const = default;
};

/// Which rows a weighted bootstrap sets aside before it draws. Trees keep the rule that they were
/// grown under, so that the bags of stored ones can be drawn again.
enum class BagRule : std::uint8_t { kAnyTenth, kHeavyUnits };

/// With the weights and groups of the fit, this gives a tree's rows.
struct BagKey {
  std::uint32_t seed = 0;
  BagRule rule = BagRule::kHeavyUnits;
};

/// Immutable, so any number of threads may read it. TreeWriter makes one.
/// Accessors take a node below `n_nodes()`, and those of a split one that is no leaf.
class Tree {
 public:
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::uint32_t seed() const { return bag_.seed; }
  [[nodiscard]] BagKey bag() const { return bag_; }
  [[nodiscard]] std::size_t n_nodes() const { return nodes_.size(); }
  [[nodiscard]] std::size_t n_leaves() const { return splits_.size() + 1; }
  [[nodiscard]] std::size_t depth() const { return depth_; }

  [[nodiscard]] bool is_leaf(NodeId node) const { return step_of(node).is_leaf(); }
  [[nodiscard]] NodeStats stats(NodeId node) const {
    return {nodes_[node].impurity, nodes_[node].weight, nodes_[node].n_rows};
  }
  [[nodiscard]] const NodeValues& values() const { return values_; }
  [[nodiscard]] std::vector<double> value(NodeId node) const {
    std::vector<double> value(shape_.n_values);
    values_.copy_to(node, value.data());
    return value;
  }

  [[nodiscard]] static NodeId left(NodeId node) { return node + 1; }
  [[nodiscard]] NodeId right(NodeId node) const { return split_of(node).right; }

  /// The split's improvement times its node's share of the root's weight.
  [[nodiscard]] double gain(NodeId node) const { return split_of(node).gain; }

  [[nodiscard]] SplitRule rule(NodeId node) const {
    const Step& split = step_of(node);
    SplitRule rule{split.input, value_of_key(split.threshold), split.gaps_go_right == 0};
    if (split.input >= shape_.n_features) {
      rule.order = static_cast<std::int32_t>(split.input - shape_.n_features);
      rule.feature = order(rule).feature();
    }
    return rule;
  }

  [[nodiscard]] std::span<const LevelOrder> orders() const { return orders_; }
  [[nodiscard]] const LevelOrder& order(const SplitRule& rule) const {
    return orders_[static_cast<std::size_t>(rule.order)];
  }

  /// A copy that reads its categorical features through other orders, one for each of its own.
  [[nodiscard]] Tree with_orders(std::vector<LevelOrder> orders) const {
    require(std::ranges::equal(orders, orders_, {}, &LevelOrder::feature, &LevelOrder::feature),
            "each order of levels must keep its feature");
    Tree copy = *this;
    copy.orders_ = std::move(orders);
    return copy;
  }

  /// Whether `value`, a number, level code or NaN of the rule's feature, goes left.
  [[nodiscard]] bool goes_left(const SplitRule& rule, double value) const {
    if (rule.is_categorical()) value = order(rule).position(value);
    return std::isnan(value) ? rule.missing_left : value <= rule.threshold;
  }

  [[nodiscard]] std::span<const Step> steps() const { return steps_; }

  /// Where a row goes from a step. `value_of(feature)` reads the row.
  template <class ValueOf>
  [[nodiscard]] StepIndex next(StepIndex at, const ValueOf& value_of) const {
    const Step& step = steps_[at];
    if (step.input < shape_.n_features) return step.follow(order_key(value_of(step.input)));
    const LevelOrder& order = orders_[step.input - shape_.n_features];
    return step.follow(order_key(order.position(value_of(order.feature()))));
  }

  template <class ValueOf>
  [[nodiscard]] NodeId find_leaf(const ValueOf& value_of, StepIndex at = 0) const {
    while (!steps_[at].is_leaf()) at = next(at, value_of);
    return steps_[at].leaf_id();
  }

 private:
  friend class detail::TreeWriter;

  struct Node {
    double impurity;
    double weight;
    std::uint32_t n_rows;
    StepIndex place;
  };

  struct Split {
    double gain;
    NodeId right;
  };

  Tree(Shape shape, BagKey bag, std::vector<LevelOrder> orders)
      : shape_(std::move(shape)), bag_(bag), orders_(std::move(orders)), values_(shape_) {}

  [[nodiscard]] const Step& step_of(NodeId node) const { return steps_[nodes_[node].place]; }
  [[nodiscard]] const Split& split_of(NodeId node) const { return splits_[step_of(node).left / 2]; }

  Shape shape_;
  BagKey bag_;
  std::size_t depth_ = 0;
  std::vector<LevelOrder> orders_;

  std::vector<Step> steps_ = {
      Step{}};  ///< The root, and then the children of each split in preorder.
  std::vector<Split> splits_;
  std::vector<Node> nodes_;
  NodeValues values_;
};

}  // namespace hornbeam
