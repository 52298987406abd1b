// Reads a tree's section of a model file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/detail/file/split_guess.hpp"
#include "hornbeam/detail/model/tree_writer.hpp"

namespace hornbeam::detail {

/// Undoes TreeEncoder, for any number of trees of one shape. It trusts none of the bytes.
class TreeDecoder {
 public:
  explicit TreeDecoder(const Shape& shape) : shape_(&shape), guess_(shape) {}

  /// `derived` are the columns that follow from the leaves. If all do, none is worked out.
  Tree read(std::string_view section, BagRule bag_rule, ColumnSet derived) {
    const bool are_derived = derived == kAllColumns;
    // Each tree gets a copy of the shape, which must not cost more than the bytes that ask for it.
    require(section.size() >= shape_->n_outputs(), "a tree is too short for its outputs");
    ByteReader in(section);
    const std::uint32_t seed = in.varint32();
    root_weight_ = read_real(in);
    std::vector<LevelOrder> orders;
    for (std::size_t n = in.count(); n > 0; --n) orders.push_back(read_order(in));
    read_nodes(in, orders, are_derived);

    TreeWriter writer(*shape_, {seed, bag_rule}, std::move(orders));
    write_nodes(writer, are_derived);
    return std::move(writer).finish(derived);
  }

 private:
  static constexpr std::size_t kShortestNode = 4;

  struct Node {
    NodeStats stats;
    SplitRule rule;
    double gain = 0;
    std::size_t first_value = 0;
    std::uint32_t n_values = 0;
    bool is_split = false;
  };

  static LevelOrder read_order(ByteReader& in) {
    const std::uint32_t feature = in.varint32();
    const std::uint32_t n_levels = in.varint32();
    const std::uint32_t pool_position = in.varint32() - 1;
    std::vector<LevelOrder::Place> places(in.count(2));
    std::uint32_t next_level = 0;
    for (LevelOrder::Place& place : places) {
      place.level = next_level + in.varint32();
      place.position = in.varint32() - 1;
      next_level = place.level + 1;
    }
    return {feature, n_levels, std::move(places), pool_position};
  }

  // The reader is taken by value so that its position can stay in a register.
  [[gnu::flatten]] void read_nodes(ByteReader in, std::span<const LevelOrder> orders,
                                   bool are_derived) {
    nodes_.resize(in.count(kShortestNode));
    numbers_.clear();
    slots_.clear();
    orphans_.clear();
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      Node& node = nodes_[i];
      const std::uint64_t head = in.varint();
      node.is_split = (head & 1) != 0;
      if (node.is_split) {
        require(orphans_.size() >= 2, "a split lacks a child");
        are_derived ? skip_statistics(in, head) : read_statistics(in, head, node);
        read_rule(in, head, orders, node.rule);
        node.gain = read_real(in, {are_derived ? 0 : guess_.gain(node.stats, root_weight_)});
        orphans_.pop_back();
        orphans_.back() = i;
      } else {
        read_leaf(in, head, node);
        orphans_.push_back(i);
      }
    }
    in.finish();
  }

  [[gnu::flatten]] void write_nodes(TreeWriter& writer, bool are_derived) const {
    writer.reserve(nodes_.size());
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      const Node& node = nodes_[i];
      if (!node.is_split) {
        writer.add_leaf(node.stats, numbers(i).value);
      } else if (are_derived) {
        writer.add_split(node.rule);
      } else {
        writer.add_split(node.rule, node.stats, numbers(i).value, node.gain);
      }
    }
  }

  void read_leaf(ByteReader& in, std::uint64_t head, Node& node) {
    node.stats.n_rows = checked_rows(head >> 1);
    node.stats.weight = read_real(in);
    node.stats.impurity = read_real(in);
    read_value(in, nullptr, node);
  }

  void read_statistics(ByteReader& in, std::uint64_t head, Node& node) {
    guess_.combine(numbers(orphans_.back()), numbers(orphans_[orphans_.size() - 2]));
    node.stats.n_rows = checked_rows((head & 4) != 0 ? in.varint() : guess_.n_rows());
    node.stats.weight = read_real(in, {guess_.weight()});
    node.stats.impurity = read_real(in, {guess_.impurity()});
    read_value(in, &guess_, node);
  }

  void skip_statistics(ByteReader& in, std::uint64_t head) const {
    if ((head & 4) != 0) in.varint();
    skip_real(in);
    skip_real(in);
    const bool is_sparse = shape_->is_classifier();
    for (std::size_t n = is_sparse ? in.varint32() : shape_->n_values; n > 0; --n) {
      if (is_sparse) in.varint();
      skip_real(in);
    }
  }

  /// The rule is filled in place: a copy would wait for the stores of its fields.
  void read_rule(ByteReader& in, std::uint64_t head, std::span<const LevelOrder> orders,
                 SplitRule& rule) const {
    const std::uint64_t input = head >> 3;
    require(input < shape_->n_features + orders.size(), "a split's feature is out of range");
    const bool is_number = input < shape_->n_features;
    rule.feature = is_number ? static_cast<std::uint32_t>(input)
                             : orders[input - shape_->n_features].feature();
    rule.order =
        is_number ? SplitRule::kNumeric : static_cast<std::int32_t>(input - shape_->n_features);
    rule.missing_left = (head & 2) != 0;
    rule.threshold = read_real(in, kThresholdHint);
  }

  void read_value(ByteReader& in, SplitGuess* guess, Node& node) {
    const bool is_sparse = shape_->is_classifier();
    node.first_value = numbers_.size();
    node.n_values = is_sparse ? in.varint32() : static_cast<std::uint32_t>(shape_->n_values);
    std::uint64_t next_slot = 0;
    for (std::uint32_t i = 0; i < node.n_values; ++i, ++next_slot) {
      if (is_sparse) next_slot += in.varint32();
      require(next_slot < shape_->n_values, "a node's class is out of range");
      const auto slot = static_cast<std::uint32_t>(next_slot);
      if (is_sparse) slots_.push_back(slot);
      numbers_.push_back(read_real(in, value_hint(guess, slot, node.stats.weight)));
    }
  }

  static std::uint32_t checked_rows(std::uint64_t n_rows) {
    require(n_rows <= kMostItems, "a node has more rows than a table can");
    return static_cast<std::uint32_t>(n_rows);
  }

  [[nodiscard]] NodeNumbers numbers(std::size_t index) const {
    const Node& node = nodes_[index];
    return {node.stats,
            {std::span(numbers_).subspan(node.first_value, node.n_values),
             slots_.empty() ? nullptr : slots_.data() + node.first_value}};
  }

  const Shape* shape_;
  SplitGuess guess_;
  double root_weight_ = 0;
  std::vector<Node> nodes_;  ///< In the order of the file.
  std::vector<double> numbers_;
  std::vector<std::uint32_t> slots_;  ///< Of a classifier's numbers.
  std::vector<std::size_t> orphans_;  ///< The nodes whose parents are yet to come.
};

}  // namespace hornbeam::detail
