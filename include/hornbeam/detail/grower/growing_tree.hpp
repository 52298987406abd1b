// A tree's splits while it grows.
//
// A node is a range of the tree's rows, so its place in the tree follows from that range and from
// the left turns on the way to it. Splits can then be noted in any order, by any thread, and the
// order leaves no trace.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/detail/model/node_table.hpp"
#include "hornbeam/detail/model/split.hpp"
#include "hornbeam/detail/search/division.hpp"

namespace hornbeam::detail {

struct GrownSplit {
  double threshold;
  std::uint32_t feature_and_missing;
  std::int32_t order;  ///< As in a SplitRule.
  std::uint32_t begin;
  std::uint32_t boundary;
  std::uint32_t end;
  std::uint32_t left_turns;

  [[nodiscard]] std::uint32_t feature() const { return feature_and_missing >> 2; }
  [[nodiscard]] MissingSide missing() const {
    return static_cast<MissingSide>(feature_and_missing & 3);
  }
};

/// The splits that one thread made.
class alignas(64) SplitList {
 public:
  void clear() {
    size_ = depth_ = 0;
    gains.clear();
  }

  void add(const OpenNode& node, const Division& division, double threshold, std::int32_t order) {
    splits_.extend(size_, size_ + 1)[size_] = {
        threshold,
        (division.feature << 2) | static_cast<std::uint32_t>(division.missing),
        order,
        node.begin,
        node.begin + division.n_left,
        node.begin + node.size,
        node.left_turns};
    ++size_;
    depth_ = std::max(depth_, node.depth + 1);
  }

  [[nodiscard]] std::span<const GrownSplit> splits() const { return {splits_.data(), size_}; }
  [[nodiscard]] std::uint32_t depth() const { return depth_; }

  std::vector<double> gains;  ///< Of each split, if they are kept.

 private:
  Scratch<GrownSplit> splits_;
  std::size_t size_ = 0;
  std::uint32_t depth_ = 0;
};

class GrowingTree {
 public:
  /// A split's first leaf on each side, and the one after its last.
  struct Leaves {
    LeafIndex first;
    LeafIndex right;
    LeafIndex end;
  };

  SplitList& add_list() { return lists_.emplace_back(); }

  void clear_splits() {
    for (SplitList& list : lists_) list.clear();
  }
  void clear_orders() { orders_.clear(); }

  /// Returns the index by which a SplitRule names it.
  std::int32_t add_order(LevelOrder order) {
    const std::scoped_lock lock(orders_mutex_);
    orders_.push_back(std::move(order));
    return static_cast<std::int32_t>(orders_.size() - 1);
  }

  /// Ends the growth. All that follows needs it, and reads the last of the lists.
  void number_leaves(std::size_t n_rows, RowLists& lists) {
    LeafIndex* leaf_at = leaf_at_ = lists.take(n_rows) + (2 * RowLists::pitch(n_rows));
    std::fill_n(leaf_at, n_rows + kMostLanes, 0);
    leaf_at[n_rows] = 1;
    for (const SplitList& list : lists_) {
      for (const GrownSplit& split : list.splits()) leaf_at[split.boundary] = 1;
    }
    vectorized([leaf_at, n_rows]<class Isa>(Isa) {
      Words<Isa> carry{};
      for (std::size_t first = 0; first <= n_rows; first += kLanesOf<LeafIndex, Isa>) {
        Words<Isa> some;
        load_lanes(some, leaf_at + first);
        accumulate_lanes(some, carry);
        store_lanes(leaf_at + first, some);
      }
    });
    n_leaves_ = leaf_at[n_rows];
    std::uint32_t* starts = starts_.take(n_leaves_ + 1);
    std::uint32_t* turns = left_turns_.take(n_leaves_ + 1);
    starts[0] = turns[0] = 0;
    starts[n_leaves_] = static_cast<std::uint32_t>(n_rows);
    for_each_split([=, spare = n_leaves_](const GrownSplit& split, Leaves leaves, const double*) {
      starts[leaves.right] = split.boundary;
      turns[leaves.right - leaves.first == 1 ? leaves.first : spare] = split.left_turns + 1;
      turns[leaves.end - leaves.right == 1 ? leaves.right : spare] = split.left_turns;
    });
  }

  [[nodiscard]] LeafIndex n_leaves() const { return n_leaves_; }
  [[nodiscard]] std::uint32_t first_row(LeafIndex leaf) const { return starts_[leaf]; }
  [[nodiscard]] std::span<const std::uint32_t> left_turns() const {
    return {left_turns_.data(), n_leaves_};
  }
  [[nodiscard]] std::span<const LevelOrder> orders() const { return orders_; }
  [[nodiscard]] std::uint32_t depth() const {
    return std::ranges::max_element(lists_, {}, &SplitList::depth)->depth();
  }

  /// Calls `use(split, its leaves, its gain or null)`, in no particular order. In preorder, a split
  /// has `leaves.first + left_turns` splits before it, and `leaves.first` leaves.
  template <class Use>
  void for_each_split(const Use& use) const {
    const LeafIndex* leaf_at = leaf_at_;
    for (const SplitList& list : lists_) {
      const std::span<const GrownSplit> splits = list.splits();
      for (std::size_t i = 0; i < splits.size(); ++i) {
        const GrownSplit& split = splits[i];
        use(split, Leaves{leaf_at[split.begin], leaf_at[split.boundary], leaf_at[split.end]},
            list.gains.empty() ? nullptr : &list.gains[i]);
      }
    }
  }

  /// Writes the nodes in preorder, with NaN for a gain that is not known.
  template <class RuleOf>
  void list_nodes(std::vector<NodeTable::Node>& nodes, const RuleOf& rule_of) const {
    nodes.assign((2 * std::size_t{n_leaves_}) - 1, {});
    for_each_split([&](const GrownSplit& split, Leaves leaves, const double* gain) {
      nodes[(2 * leaves.first) + split.left_turns] = {
          .rule = rule_of(split),
          .gain = gain != nullptr ? *gain : kNaN,
          .right = (2 * leaves.right) + split.left_turns};
    });
  }

 private:
  std::deque<SplitList> lists_;
  std::vector<LevelOrder> orders_;
  std::mutex orders_mutex_;

  LeafIndex n_leaves_ = 0;
  LeafIndex* leaf_at_ = nullptr;  ///< By position among the rows.
  Scratch<std::uint32_t> starts_;
  Scratch<std::uint32_t> left_turns_;
};

}  // namespace hornbeam::detail
