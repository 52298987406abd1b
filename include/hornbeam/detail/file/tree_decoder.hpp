// Reads a tree's section of a model file.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/detail/file/split_guess.hpp"
#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/detail/support/limits.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// Undoes TreeEncoder, and trusts none of the bytes. A classifier's values are sparse. `kWidth`
/// is the count of a node's values, which are then held in full, or 0 for any count.
template <bool kIsSparse, std::size_t kWidth = 0>
class TreeDecoder {
 public:
  /// `derived` are the columns that follow from the leaves. If all do, none is worked out.
  static Tree read(std::string_view section, const Shape& shape, BagKey bag, ColumnSet derived) {
    // Each tree gets a copy of the shape, which must not cost more than the bytes that ask for it.
    require(section.size() >= shape.n_outputs(), "a tree is too short for its outputs");
    ByteReader in(section);
    bag.seed = in.varint32();
    const double root_weight = read_real(in);
    std::vector<LevelOrder> orders;
    for (std::size_t n = in.count(); n > 0; --n) orders.push_back(read_order(in));
    TreeDraft tree(shape, bag, std::move(orders));
    TreeDecoder(shape.n_values).read_nodes(in, derived, root_weight, tree);
    tree.reverse_leaves();
    return std::move(tree).finish();
  }

 private:
  static constexpr bool kHasSlots = kIsSparse && kWidth == 0;

  /// A node whose parent is yet to come.
  struct PendingNode {
    NodeStats stats;
    Link link;
    std::uint32_t height;
    std::size_t first_value;
    std::size_t n_values;
  };

  explicit TreeDecoder(std::size_t width) : width_(width) {}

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

  [[gnu::noinline]] static void make_room(TreeDraft& tree, std::size_t n_splits,
                                          ColumnSet derived) {
    tree.reserve(n_splits);
    tree.splits.resize(n_splits);
    tree.split_statistics.reserve(n_splits, derived);
  }

  // The reader is taken by value so that its position can stay in a register.
  [[gnu::flatten]] void read_nodes(ByteReader in, ColumnSet derived, double root_weight,
                                   TreeDraft& tree) {
    const std::size_t n_nodes = in.count(3 + (kIsSparse ? 1 : width_));
    require(n_nodes > 0, "the tree ends before each split has two children");
    require(n_nodes / 2 < kMostItems, "the tree has too many nodes");
    auto split = static_cast<Link>(n_nodes / 2);
    auto leaf = static_cast<LeafIndex>(split + 1);
    make_room(tree, n_nodes / 2, derived);
    SplitGuess guess(tree.shape);
    std::size_t n_pending = 0;
    std::size_t n_values = 0;
    for (std::size_t i = 0; i < n_nodes; ++i) {
      const std::uint64_t head = in.varint();
      if (head % 2 == 0) {
        require(leaf > 0, "the tree goes on after its last leaf");
        PendingNode& node = pending_.extend(n_pending, n_pending + 64)[n_pending];
        node = {{}, link_to_leaf(--leaf), 0, n_values, 0};
        read_statistics(in, head >> 1, nullptr, node);
        tree.add_leaf(node.stats, value_of(node), n_pending++);
        n_values += node.n_values;
        continue;
      }
      require(n_pending >= 2, "a split lacks a child");
      const PendingNode& left = pending_[--n_pending];
      PendingNode& node = pending_[n_pending - 1];  // It takes the place of its right child.
      if (derived == kAllColumns) {
        skip_statistics(in, head);
      } else {
        guess.combine(left.stats, value_of(left), node.stats, value_of(node));
        read_statistics(in, (head & 4) != 0 ? in.varint() : guess.n_rows(), &guess, node);
      }
      n_values = node.first_value + node.n_values;
      const double threshold = read_real(in, kThresholdHint);
      require(!std::isnan(threshold), "a split's threshold is NaN");
      require(head >> 3 < tree.shape.n_features + std::min(tree.orders.size(), kMostItems),
              "a split's feature is out of range");
      Split& own = tree.splits[static_cast<std::size_t>(--split)];
      own = {static_cast<std::uint32_t>(head >> 3), threshold, (head & 2) != 0};
      own.children = {left.link, std::exchange(node.link, split)};
      node.height = 1 + std::max(left.height, node.height);

      const double gain =
          read_real(in, {(derived & kGainColumn) != 0 ? 0 : guess.gain(node.stats, root_weight)});
      tree.split_statistics.push_back(node.stats, value_of(node), gain);
    }
    in.finish();
    require(n_pending == 1, "the tree goes on after its last leaf");
    tree.depth = pending_[0].height;
  }

  /// A leaf has no guess.
  void read_statistics(ByteReader& in, std::uint64_t n_rows, SplitGuess* guess, PendingNode& node) {
    require(n_rows <= kMostItems, "a node has more rows than a table can");
    const double weight = read_real(in, {guess != nullptr ? guess->weight() : 0});
    const double impurity = read_real(in, {guess != nullptr ? guess->impurity() : 0});
    node.stats = {impurity, weight, static_cast<std::uint32_t>(n_rows)};
    const std::size_t n_listed = kIsSparse ? in.count() : kWidth > 0 ? kWidth : width_;
    node.n_values = kWidth > 0 ? kWidth : n_listed;
    const std::size_t room = node.first_value + node.n_values + 256;
    double* numbers = numbers_.extend(node.first_value, room) + node.first_value;
    if (kHasSlots) slots_.extend(node.first_value, room);
    std::fill_n(numbers, kWidth, 0.0);
    for (std::uint64_t i = 0, slot = 0; i < n_listed; ++i, ++slot) {
      if (kIsSparse) slot += in.varint32();
      require(!kIsSparse || slot < width_, "a node's class is out of range");
      if (kHasSlots) slots_[node.first_value + i] = static_cast<std::uint32_t>(slot);
      const Hint hint = value_hint(guess, static_cast<std::uint32_t>(slot), weight);
      numbers[kHasSlots ? i : slot] = read_real(in, hint);
    }
  }

  void skip_statistics(ByteReader& in, std::uint64_t head) const {
    if ((head & 4) != 0) in.varint();
    skip_real(in);
    skip_real(in);
    for (std::size_t n = kIsSparse ? in.varint32() : width_; n > 0; --n) {
      if (kIsSparse) in.varint();
      skip_real(in);
    }
  }

  [[nodiscard]] ValueView value_of(const PendingNode& node) const {
    return {{numbers_.data() + node.first_value, kWidth > 0 ? kWidth : node.n_values},
            kHasSlots ? slots_.data() + node.first_value : nullptr};
  }

  std::size_t width_;
  Scratch<PendingNode> pending_;  ///< A stack, as are their values.
  Scratch<double> numbers_;
  Scratch<std::uint32_t> slots_;  ///< Of a classifier's numbers.
};

}  // namespace hornbeam::detail
