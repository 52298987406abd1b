// A tree while it grows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/model/tree.hpp"
#include "hornbeam/model/tree_writer.hpp"

namespace hornbeam {

/// Holds nodes in the order in which they were made, which the finished Tree does not show.
class Sapling {
 public:
  explicit Sapling(const Shape& shape) : shape_(shape), values_(shape) {}

  void clear() {
    nodes_.clear();
    values_.clear();
    orders_.clear();
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(nodes_.size()); }

  /// Adds a leaf, and returns its id.
  std::uint32_t add(const NodeStats& stats, std::span<const double> value) {
    nodes_.emplace_back().stats = stats;
    values_.push_back(value);
    return size() - 1;
  }

  /// Gives a leaf the children `left` and `left + 1`.
  void split(std::uint32_t id, const SplitRule& rule, double gain, std::uint32_t left) {
    Grown& node = nodes_[id];
    node.rule = rule;
    node.gain = gain;
    node.left = left;
  }

  /// Returns the index by which a SplitRule names it.
  std::int32_t add_order(LevelOrder order) {
    orders_.push_back(std::move(order));
    return static_cast<std::int32_t>(orders_.size() - 1);
  }

  /// Puts what grew from the root of `shoot` under the leaf `id`. Returns the number to add to the
  /// shoot's other ids.
  std::uint32_t graft(std::uint32_t id, const Sapling& shoot) {
    const std::uint32_t id_offset = size() - 1;
    const auto moved = [&, order_offset = static_cast<std::int32_t>(orders_.size())](Grown node) {
      if (node.left != kNone) node.left += id_offset;
      if (node.rule.is_categorical()) node.rule.order += order_offset;
      return node;
    };
    nodes_[id] = moved(shoot.nodes_.front());
    for (std::uint32_t i = 1; i < shoot.size(); ++i) {
      nodes_.push_back(moved(shoot.nodes_[i]));
      values_.push_back(shoot.values_, i);
    }
    orders_.insert(orders_.end(), shoot.orders_.begin(), shoot.orders_.end());
    return id_offset;
  }

  [[nodiscard]] Tree to_tree(std::uint32_t seed) const {
    TreeWriter writer(shape_, seed);
    writer.reserve(nodes_.size());
    std::vector<std::uint32_t> waiting{0};
    while (!waiting.empty()) {
      std::uint32_t id = waiting.back();
      waiting.pop_back();
      for (; nodes_[id].left != kNone; id = nodes_[id].left) {
        writer.add_value(values_, id);
        writer.add_split(nodes_[id].stats, writer.adopt(nodes_[id].rule, orders_), nodes_[id].gain);
        waiting.push_back(nodes_[id].left + 1);
      }
      writer.add_value(values_, id);
      writer.add_leaf(nodes_[id].stats);
    }
    return std::move(writer).finish();
  }

 private:
  static constexpr std::uint32_t kNone = 0;  ///< The root is nobody's child.

  struct Grown {
    NodeStats stats;
    SplitRule rule;
    double gain = 0;
    std::uint32_t left = kNone;
  };

  Shape shape_;
  std::vector<Grown> nodes_;
  NodeValues values_;
  std::vector<LevelOrder> orders_;
};

}  // namespace hornbeam
