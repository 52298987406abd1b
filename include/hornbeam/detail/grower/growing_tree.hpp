// A tree while it grows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>
#include "hornbeam/criteria/criterion.hpp"
#include "hornbeam/detail/threads/job.hpp"

#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Holds nodes in the order in which they were made, which the finished Tree does not show. After
/// the root they come in pairs: split s has the children 2s + 1 and 2s + 2.
class GrowingTree {
 public:
  explicit GrowingTree(const Shape& shape) : shape_(shape), values_(shape) {}

  /// The first `n_shared_orders` indices of orders name those of the tree that it will join.
  void clear(std::size_t n_shared_orders = 0) {
    n_shared_orders_ = static_cast<std::int32_t>(n_shared_orders);
    stats_.clear();
    splits_.clear();
    parents_.clear();
    values_.clear();
    orders_.clear();
  }

  /// Adds a leaf, and returns its id.
  [[gnu::flatten]] std::uint32_t add(const NodeSummary& summary, std::size_t n_rows,
                                     std::span<const double> value) {
    stats_.emplace_back() = {summary.impurity, summary.weight, static_cast<std::uint32_t>(n_rows)};
    values_.push_back({value});
    return static_cast<std::uint32_t>(stats_.size() - 1);
  }

  /// Makes the next two nodes the children of a leaf.
  void split(std::uint32_t id, const SplitRule& rule, double gain) {
    splits_.emplace_back() = {rule, gain};
    parents_.push_back(id);
  }

  /// Returns the index by which a SplitRule names it.
  std::int32_t add_order(LevelOrder order) {
    orders_.push_back(std::move(order));
    return n_shared_orders_ + static_cast<std::int32_t>(orders_.size() - 1);
  }

  /// Puts what grew from the root of `subtree` under the leaf `id`. Returns the number to add to
  /// the subtree's other ids.
  std::uint32_t attach(std::uint32_t id, const GrowingTree& subtree) {
    const auto id_offset = static_cast<std::uint32_t>(stats_.size() - 1);
    for (std::size_t i = 0; i < subtree.splits_.size(); ++i) {
      auto [rule, gain] = subtree.splits_[i];
      if (rule.order >= subtree.n_shared_orders_) {
        rule.order += static_cast<std::int32_t>(orders_.size()) - subtree.n_shared_orders_;
      }
      split(i == 0 ? id : subtree.parents_[i] + id_offset, rule, gain);
    }
    stats_.insert(stats_.end(), subtree.stats_.begin() + 1, subtree.stats_.end());
    for (std::size_t i = 1; i < subtree.stats_.size(); ++i) values_.push_back(subtree.values_[i]);
    orders_.insert(orders_.end(), subtree.orders_.begin(), subtree.orders_.end());
    return id_offset;
  }

  [[nodiscard, gnu::flatten]] Tree to_tree(std::uint32_t seed, Job& job) const {
    constexpr std::size_t kAhead = 16;
    constexpr std::size_t kNodesPerCheckpoint = 1 << 16;
    const std::vector<Place> places = preorder(kAhead);
    TreeWriter writer(shape_, {seed});
    writer.reserve(stats_.size());
    for (std::size_t i = 0; i < stats_.size(); ++i) {
      if (i % kNodesPerCheckpoint == 0) job.checkpoint();
      const Place coming = places[i + kAhead];
      __builtin_prefetch(&stats_[coming.id]);
      __builtin_prefetch(values_.address(coming.id));
      __builtin_prefetch(splits_.data() + (coming.split == kLeaf ? 0 : coming.split));

      const auto [id, split] = places[i];
      if (split == kLeaf) {
        writer.add_leaf(stats_[id], values_[id]);
      } else {
        writer.add_split(writer.adopt(splits_[split].rule, orders_), stats_[id], values_[id],
                         splits_[split].gain);
      }
    }
    return std::move(writer).finish(Match::kUpToRounding);
  }

 private:
  static constexpr std::uint32_t kLeaf = ~0U;

  struct Split {
    SplitRule rule;
    double gain;
  };

  struct Place {
    std::uint32_t id = 0;
    std::uint32_t split = kLeaf;
  };

  /// Parents come before their children, so one pass up gives the subtrees' sizes and one pass down
  /// their places, without following a link.
  [[nodiscard]] std::vector<Place> preorder(std::size_t n_extra) const {
    std::vector<std::uint32_t> numbers(stats_.size(), 1);  // A node's size, and later its place.
    for (std::size_t split = parents_.size(); split-- > 0;) {
      numbers[parents_[split]] += numbers[(2 * split) + 1] + numbers[(2 * split) + 2];
    }
    numbers[0] = 0;
    std::vector<Place> places(stats_.size() + n_extra);
    for (std::uint32_t split = 0; split < parents_.size(); ++split) {
      const std::uint32_t parent = numbers[parents_[split]];
      const std::uint32_t left = (2 * split) + 1;
      numbers[left + 1] = parent + 1 + numbers[left];
      numbers[left] = parent + 1;
      places[parent].split = split;
      places[numbers[left]].id = left;
      places[numbers[left + 1]].id = left + 1;
    }
    return places;
  }

  Shape shape_;
  std::vector<NodeStats> stats_;
  std::vector<Split> splits_;
  std::vector<std::uint32_t> parents_;  ///< Of each split, the node that it divides.
  ValueTable values_;
  std::vector<LevelOrder> orders_;
  std::int32_t n_shared_orders_ = 0;
};

}  // namespace hornbeam::detail
