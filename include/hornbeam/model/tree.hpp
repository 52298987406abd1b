// A fitted tree.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/model/level_order.hpp"
#include "hornbeam/model/node_values.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam {

/// A node's number in preorder: the root is 0, and a left child follows its parent.
using NodeId = std::uint32_t;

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

/// A split as prediction reads it, apart from all that only explains it.
struct Branch {
  /// The index of another branch, or the complement of a leaf's NodeId.
  using Link = std::int32_t;

  double threshold;
  std::array<Link, 3> links;  ///< Left, right, and again the one that missing values take.
  std::uint32_t input;        ///< A feature, or n_features plus the index of a LevelOrder.

  [[nodiscard]] Link follow(double value) const {
    return links[static_cast<std::size_t>(value > threshold) +
                 (2 * static_cast<std::size_t>(std::isnan(value)))];
  }
};

/// Immutable, so any number of threads may read it. TreeWriter makes one.
/// Accessors take a node below `n_nodes()`, and those of a split one that is no leaf.
class Tree {
 public:
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::uint32_t seed() const { return seed_; }
  [[nodiscard]] std::size_t n_nodes() const { return links_.size(); }
  [[nodiscard]] std::size_t n_leaves() const { return branches_.size() + 1; }
  [[nodiscard]] std::size_t depth() const { return depth_; }

  [[nodiscard]] bool is_leaf(NodeId node) const { return links_[node] < 0; }
  [[nodiscard]] NodeStats stats(NodeId node) const {
    return {impurities_[node], weights_[node], n_rows_[node]};
  }
  [[nodiscard]] const NodeValues& values() const { return values_; }
  [[nodiscard]] std::vector<double> value(NodeId node) const {
    std::vector<double> value(shape_.n_values);
    values_.copy_to(node, value.data());
    return value;
  }

  [[nodiscard]] static NodeId left(NodeId node) { return node + 1; }
  [[nodiscard]] NodeId right(NodeId node) const { return node_of(branch(node).links[1]); }

  /// The split's improvement times its node's share of the root's weight.
  [[nodiscard]] double gain(NodeId node) const { return gains_[branch_index(node)]; }

  [[nodiscard]] SplitRule rule(NodeId node) const {
    const Branch& split = branch(node);
    SplitRule rule{split.input, split.threshold, split.links[2] == split.links[0]};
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

  /// Whether `value`, a number, level code or NaN of the rule's feature, goes left.
  [[nodiscard]] bool goes_left(const SplitRule& rule, double value) const {
    if (rule.is_categorical()) value = order(rule).position(value);
    return std::isnan(value) ? rule.missing_left : value <= rule.threshold;
  }

  [[nodiscard]] Branch::Link root() const { return links_.front(); }
  [[nodiscard]] std::span<const Branch> branches() const { return branches_; }

  /// Where a row goes from a branch. `value_of(feature)` reads the row.
  template <class ValueOf>
  [[nodiscard]] Branch::Link step(Branch::Link at, const ValueOf& value_of) const {
    const Branch& split = branches_[static_cast<std::size_t>(at)];
    if (split.input < shape_.n_features) return split.follow(value_of(split.input));
    const LevelOrder& order = orders_[split.input - shape_.n_features];
    return split.follow(order.position(value_of(order.feature())));
  }

  template <class ValueOf>
  [[nodiscard]] NodeId find_leaf(const ValueOf& value_of) const {
    Branch::Link at = root();
    while (at >= 0) at = step(at, value_of);
    return node_of(at);
  }

 private:
  friend class TreeWriter;

  Tree(Shape shape, std::uint32_t seed, std::vector<LevelOrder> orders)
      : shape_(std::move(shape)), seed_(seed), orders_(std::move(orders)), values_(shape_) {}

  [[nodiscard]] std::size_t branch_index(NodeId node) const {
    return static_cast<std::size_t>(links_[node]);
  }
  [[nodiscard]] const Branch& branch(NodeId node) const { return branches_[branch_index(node)]; }
  [[nodiscard]] NodeId node_of(Branch::Link link) const {
    return link < 0 ? static_cast<NodeId>(~link) : branch_nodes_[static_cast<std::size_t>(link)];
  }

  Shape shape_;
  std::uint32_t seed_;
  std::size_t depth_ = 0;
  std::vector<LevelOrder> orders_;

  // One for each split.
  std::vector<Branch> branches_;
  std::vector<NodeId> branch_nodes_;
  std::vector<double> gains_;

  // One for each node.
  std::vector<Branch::Link> links_;
  std::vector<double> impurities_;
  std::vector<double> weights_;
  std::vector<std::uint32_t> n_rows_;
  NodeValues values_;
};

}  // namespace hornbeam
