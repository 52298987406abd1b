// A fitted tree.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/compact_tree.hpp"
#include "hornbeam/detail/model/path_shares.hpp"
#include "hornbeam/detail/support/lazy.hpp"
#include "hornbeam/model/node.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam {

/// Immutable, so any number of threads may read it.
///
/// It takes about 20 bytes a node, as most of what explains a node follows from the leaves. The
/// first question about a node writes all of them out, which keeps about 70 bytes more for each.
/// Those questions take a node below `n_nodes()`, and those about a split one that is no leaf.
class Tree {
 public:
  explicit Tree(detail::CompactTree compact) : compact_(std::move(compact)) {}

  [[nodiscard]] const Shape& shape() const { return compact_.shape; }
  [[nodiscard]] std::uint32_t seed() const { return compact_.bag.seed; }
  [[nodiscard]] std::size_t n_nodes() const { return compact_.n_nodes(); }
  [[nodiscard]] std::size_t n_leaves() const { return compact_.n_leaves(); }
  [[nodiscard]] std::size_t depth() const { return compact_.depth; }

  [[nodiscard]] bool is_leaf(NodeId node) const { return nodes()[node].is_leaf(); }
  [[nodiscard]] NodeStats stats(NodeId node) const { return nodes()[node].stats; }
  [[nodiscard]] std::vector<double> value(NodeId node) const {
    std::vector<double> value(shape().n_values);
    nodes().value(node).copy_to(value);
    return value;
  }

  [[nodiscard]] static NodeId left(NodeId node) { return node + 1; }
  [[nodiscard]] NodeId right(NodeId node) const { return nodes()[node].right; }
  [[nodiscard]] SplitRule rule(NodeId node) const { return nodes()[node].rule; }

  /// The split's improvement times its node's share of the root's weight.
  [[nodiscard]] double gain(NodeId node) const { return nodes()[node].gain; }

  /// Whether `value`, a number, a level's code or NaN of the rule's feature, goes left.
  [[nodiscard]] bool goes_left(const SplitRule& rule, double value) const {
    if (rule.is_categorical()) value = compact_.splits.order(rule).position(value);
    return std::isnan(value) ? rule.missing_left : value <= rule.threshold;
  }

  /// For the library's own use.
  [[nodiscard]] const detail::CompactTree& compact() const { return compact_; }
  [[nodiscard]] const detail::PathShares& path_shares() const {
    return path_shares_.get([this] { return detail::PathShares(compact_); });
  }
  [[nodiscard]] detail::CompactTree take_apart() && { return std::move(compact_); }

 private:
  [[nodiscard]] const detail::NodeTable& nodes() const {
    return nodes_.get([this] { return compact_.expand(); });
  }

  detail::CompactTree compact_;
  detail::Lazy<detail::NodeTable> nodes_;
  detail::Lazy<detail::PathShares> path_shares_;
};

namespace detail {

using SharedTree = std::shared_ptr<const Tree>;

/// The tree itself is not const, so that its only owner may still change it.
inline SharedTree share(Tree tree) { return std::make_shared<Tree>(std::move(tree)); }

}  // namespace detail

}  // namespace hornbeam
