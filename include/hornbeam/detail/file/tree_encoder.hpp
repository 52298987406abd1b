// Writes a tree's section of a model file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/detail/file/split_guess.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Writes the nodes last to first, so that a split comes after the children that predict it.
class TreeEncoder {
 public:
  TreeEncoder(const Tree& tree, ByteWriter& out)
      : tree_(&tree.compact()), nodes_(tree_->expand()), out_(&out), guess_(tree.shape()) {}

  void write() {
    out_->varint(tree_->bag.seed);
    write_real(*out_, nodes_[0].stats.weight);
    out_->varint(tree_->splits.orders().size());
    for (const LevelOrder& order : tree_->splits.orders()) write_order(order);
    out_->varint(nodes_.size());
    for (NodeId id = nodes_.size(); id-- > 0;)
      nodes_[id].is_leaf() ? write_leaf(id) : write_split(id);
  }

 private:
  /// Positions are stored plus one, which makes that of missing values 0.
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

  void write_leaf(NodeId id) {
    const NodeStats& leaf = nodes_[id].stats;
    out_->varint(std::uint64_t{leaf.n_rows} << 1);
    write_real(*out_, leaf.weight);
    write_real(*out_, leaf.impurity);
    write_value(id, nullptr);
  }

  void write_split(NodeId id) {
    const auto& [stats, rule, gain, right] = nodes_[id];
    const std::uint64_t input = Splits::input_of(rule, tree_->shape.n_features);
    guess_.combine(nodes_[id + 1].stats, nodes_.value(id + 1), nodes_[right].stats,
                   nodes_.value(right));
    const bool states_rows = stats.n_rows != guess_.n_rows();
    out_->varint((input << 3) | (states_rows ? 4U : 0U) | (rule.missing_left ? 2U : 0U) | 1U);
    if (states_rows) out_->varint(stats.n_rows);
    write_real(*out_, stats.weight, {guess_.weight()});
    write_real(*out_, stats.impurity, {guess_.impurity()});
    write_value(id, &guess_);
    write_real(*out_, rule.threshold, kThresholdHint);
    write_real(*out_, gain, {guess_.gain(stats, nodes_[0].stats.weight)});
  }

  /// A classifier's zeros are left out.
  void write_value(NodeId id, SplitGuess* guess) {
    const bool is_sparse = tree_->shape.is_classifier();
    const ValueView value = nodes_.value(id);
    if (is_sparse)
      out_->varint(static_cast<std::uint64_t>(std::ranges::count_if(value.numbers, is_listed)));
    std::uint32_t next_slot = 0;
    value.for_each([&](std::uint32_t slot, double number) {
      if (is_sparse && !is_listed(number)) return;
      if (is_sparse) out_->varint(slot - next_slot);
      write_real(*out_, number, value_hint(guess, slot, nodes_[id].stats.weight));
      next_slot = slot + 1;
    });
  }

  const CompactTree* tree_;
  NodeTable nodes_;
  ByteWriter* out_;
  SplitGuess guess_;
};

}  // namespace hornbeam::detail
