// Writes a tree's section of a model file.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/file/bytes.hpp"
#include "hornbeam/detail/file/reals.hpp"
#include "hornbeam/detail/file/split_guess.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Writes the nodes last to first, so that a split comes after the children that predict it.
class TreeEncoder {
 public:
  TreeEncoder(const Tree& tree, ByteWriter& out)
      : tree_(&tree), out_(&out), guess_(tree.shape().n_outputs()) {}

  void write() {
    out_->varint(tree_->seed());
    write_real(*out_, tree_->stats(0).weight);
    out_->varint(tree_->orders().size());
    for (const LevelOrder& order : tree_->orders()) write_order(order);
    out_->varint(tree_->n_nodes());
    for (auto node = static_cast<NodeId>(tree_->n_nodes()); node-- > 0;) {
      tree_->is_leaf(node) ? write_leaf(node) : write_split(node);
    }
  }

 private:
  /// Positions are stored plus one, which makes that of gaps 0.
  void write_order(const LevelOrder& order) {
    out_->varint(order.feature());
    out_->varint(order.n_levels());
    out_->varint(std::uint32_t{order.pool_position() + 1});
    out_->varint(order.places().size());
    std::uint32_t next_level = 0;
    for (const LevelOrder::Place& place : order.places()) {
      out_->varint(place.level - next_level);
      out_->varint(std::uint32_t{place.position + 1});
      next_level = place.level + 1;
    }
  }

  void write_leaf(NodeId node) {
    const NodeNumbers leaf = numbers(node, values_[0]);
    out_->varint(std::uint64_t{leaf.stats.n_rows} << 1);
    write_real(*out_, leaf.stats.weight);
    write_real(*out_, leaf.stats.impurity);
    write_value(leaf, nullptr);
  }

  void write_split(NodeId node) {
    const SplitRule rule = tree_->rule(node);
    const std::uint64_t input =
        rule.is_categorical() ? tree_->shape().n_features + static_cast<std::size_t>(rule.order)
                              : rule.feature;
    guess_.combine(numbers(Tree::left(node), values_[1]), numbers(tree_->right(node), values_[2]));
    const NodeNumbers split = numbers(node, values_[0]);
    const bool states_rows = split.stats.n_rows != guess_.n_rows();
    out_->varint((input << 3) | (states_rows ? 4U : 0U) | (rule.missing_left ? 2U : 0U) | 1U);
    if (states_rows) out_->varint(split.stats.n_rows);
    write_real(*out_, split.stats.weight, {guess_.weight()});
    write_real(*out_, split.stats.impurity, {guess_.impurity()});
    write_value(split, &guess_);
    write_real(*out_, rule.threshold, kThresholdHint);
    write_real(*out_, tree_->gain(node), {guess_.gain(split.stats, tree_->stats(0).weight)});
  }

  void write_value(const NodeNumbers& node, SplitGuess* guess) {
    const bool is_sparse = tree_->shape().is_classifier();
    if (is_sparse) out_->varint(node.value.size());
    std::uint32_t next_slot = 0;
    for (const auto [slot, value] : node.value) {
      if (is_sparse) out_->varint(slot - next_slot);
      write_real(*out_, value, value_hint(guess, slot, node.stats.weight));
      next_slot = slot + 1;
    }
  }

  /// A classifier's zeros are left out.
  NodeNumbers numbers(NodeId node, std::vector<SlotValue>& room) const {
    room.clear();
    tree_->values().for_each(node, [&](std::size_t slot, double value) {
      if (tree_->shape().is_classifier() && std::bit_cast<std::uint64_t>(value) == 0) return;
      room.push_back({static_cast<std::uint32_t>(slot), value});
    });
    return {tree_->stats(node), room};
  }

  const Tree* tree_;
  ByteWriter* out_;
  SplitGuess guess_;
  std::array<std::vector<SlotValue>, 3> values_;  ///< Of a node and its children.
};

}  // namespace hornbeam::detail
