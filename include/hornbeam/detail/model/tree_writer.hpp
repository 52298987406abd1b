// The only way to make a Tree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/model/derivable_columns.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Takes the nodes of a tree in preorder. That leaves no way to state a cycle, and every index is
/// checked, so a tree that comes out is safe to walk whatever the source of its nodes.
class TreeWriter {
 public:
  TreeWriter(Shape shape, BagKey bag, std::vector<LevelOrder> orders = {})
      : shape_(checked(std::move(shape))),
        bag_(bag),
        orders_(std::move(orders)),
        given_(shape_),
        values_(shape_) {
    for (const LevelOrder& order : orders_) check_feature(order.feature());
  }

  void reserve(std::size_t n_nodes) {
    n_reserved_ = n_nodes / 2;
    splits_.reserve(n_reserved_);
    leaves_.reserve(n_reserved_ + 1);
    values_.reserve(n_reserved_ + 1);
    left_turns_.reserve(n_reserved_ + 1);
  }

  /// A rule of another tree, restated for this one. Orders are copied from `source` as they are
  /// first used, which leaves out the unused and numbers the rest alike however the tree grew.
  SplitRule adopt(SplitRule rule, std::span<const LevelOrder> source) {
    if (!rule.is_categorical()) return rule;
    adopted_.resize(source.size(), SplitRule::kNumeric);
    std::int32_t& own = adopted_.at(static_cast<std::size_t>(rule.order));
    if (own == SplitRule::kNumeric) {
      own = static_cast<std::int32_t>(orders_.size());
      orders_.push_back(source[static_cast<std::size_t>(rule.order)]);
    }
    rule.order = own;
    return rule;
  }

  [[nodiscard]] bool is_complete() const { return is_complete_; }

  void add_leaf(const NodeStats& stats, ValueView value) {
    link_next(link_to_leaf(static_cast<LeafIndex>(leaves_.size())));
    leaves_.push_back(stats);
    values_.push_back(checked(value));
    left_turns_.push_back(static_cast<std::uint32_t>(waiting_.size()));
    is_complete_ = waiting_.empty();
    if (is_complete_) return;
    next_ = waiting_.back();
    waiting_.pop_back();
  }

  /// A split whose statistics are the Mixture of its children's. That goes for all or none.
  void add_split(const SplitRule& rule) {
    require(!std::isnan(rule.threshold), "a split's threshold is NaN");
    require(splits_.size() + 1 < kMostItems, "the tree has too many nodes");
    const auto at = static_cast<Link>(splits_.size());
    link_next(at);
    splits_.emplace_back(input_of(rule), rule.threshold, rule.missing_left);
    next_ = {at, 0, next_.depth + 1};
    waiting_.emplace_back() = {at, 1, next_.depth};
    depth_ = std::max(depth_, next_.depth);
  }

  void add_split(const SplitRule& rule, const NodeStats& stats, ValueView value, double gain) {
    add_split(rule);
    if (given_.gains.empty()) reserve_statistics();
    given_.n_rows.push_back(stats.n_rows);
    given_.weights.push_back(stats.weight);
    given_.values.push_back(checked(value));
    given_.impurities.push_back(stats.impurity);
    given_.gains.push_back(gain);
  }

  /// Keeps of the splits' statistics only those that the leaves do not give.
  [[nodiscard, gnu::noinline]] Tree finish(Match match = Match::kExactly) && {
    check_complete();
    if (given_.gains.empty()) return std::move(*this).finish(kAllColumns);
    return std::move(*this).finish(
        DerivableColumns(shape_, splits_, given_, leaves_, values_, match).found());
  }

  /// For a source that knows which columns the leaves give.
  [[nodiscard, gnu::noinline]] Tree finish(ColumnSet derived) && {
    check_complete();
    given_.drop(derived);
    const ByLink<SubtreeSize> sizes = subtree_sizes();
    return Tree({Splits(shape_.n_features, std::move(orders_), std::move(splits_), sizes),
                 LeafValues(shape_, std::move(values_)), shape_, bag_, depth_,
                 PackedIntegers(left_turns_), LeafStatistics(leaves_), std::move(given_)});
  }

 private:
  /// A child that has yet to come.
  struct Vacancy {
    Link parent = 0;
    std::uint32_t side = 0;
    std::uint32_t depth = 0;
  };

  static Shape checked(Shape shape) {
    require(shape.n_features >= 1 && shape.n_features <= kMostItems && shape.n_values >= 1 &&
                shape.n_values <= kMostItems,
            "a tree needs from 1 to ", kMostItems, " features and values");
    const auto& classes = shape.n_classes;
    require(classes.empty() ||
                (std::ranges::count(classes, 0U) == 0 &&
                 std::accumulate(classes.begin(), classes.end(), std::size_t{0}) == shape.n_values),
            "a classifier needs one value for each class, and a class for each output");
    return shape;
  }

  [[nodiscard]] ValueView checked(ValueView value) const {
    require(value.slots != nullptr || value.size() == 0 || value.size() == shape_.n_values,
            "a node needs ", shape_.n_values, " values, but has ", value.size());
    for (std::size_t i = 0; value.slots != nullptr && i < value.size(); ++i) {
      require(value.slots[i] < shape_.n_values && (i == 0 || value.slots[i - 1] < value.slots[i]),
              "the slots of a node's values must ascend and lie below ", shape_.n_values);
    }
    return value;
  }

  void check_complete() const {
    require(is_complete_, "the tree ends before each split has two children");
    require(given_.gains.empty() || given_.gains.size() == splits_.size(),
            "all splits need statistics, or none");
  }

  void check_feature(std::size_t feature) const {
    require(feature < shape_.n_features, "a tree of ", shape_.n_features,
            " features cannot split on feature ", feature);
  }

  [[nodiscard]] std::uint32_t input_of(const SplitRule& rule) const {
    check_feature(rule.feature);
    if (!rule.is_categorical()) return rule.feature;
    const auto order = static_cast<std::size_t>(rule.order);
    require(
        order < std::min(orders_.size(), kMostItems) && orders_[order].feature() == rule.feature,
        "a split names an order of levels that its feature does not have");
    return static_cast<std::uint32_t>(shape_.n_features + order);
  }

  void link_next(Link link) {
    require(!is_complete_, "the tree goes on after its last leaf");
    if (!splits_.empty())
      splits_[static_cast<std::size_t>(next_.parent)].children[next_.side] = link;
  }

  void reserve_statistics() {
    given_.values.reserve(n_reserved_);
    given_.n_rows.reserve(n_reserved_);
    for (auto* column : {&given_.weights, &given_.impurities, &given_.gains}) {
      column->reserve(n_reserved_);
    }
  }

  [[nodiscard]] ByLink<SubtreeSize> subtree_sizes() const {
    ByLink<SubtreeSize> sizes;
    sizes.assign(splits_.size(), {});
    for (LeafIndex leaf = 0; leaf < leaves_.size(); ++leaf)
      sizes[link_to_leaf(leaf)].n_rows = leaves_[leaf].n_rows;
    for (auto at = static_cast<Link>(splits_.size()); at-- > 0;) {
      const auto [left, right] = splits_[static_cast<std::size_t>(at)].children;
      sizes[at] = {sizes[left].n_rows + sizes[right].n_rows,
                   1 + sizes[left].n_splits + sizes[right].n_splits};
    }
    return sizes;
  }

  Shape shape_;
  BagKey bag_;
  std::vector<LevelOrder> orders_;
  std::vector<std::int32_t> adopted_;
  std::size_t n_reserved_ = 0;

  std::vector<Split> splits_;
  SplitStatistics given_;
  std::vector<NodeStats> leaves_;
  ValueTable values_;
  std::vector<std::uint32_t> left_turns_;

  Vacancy next_;
  std::vector<Vacancy> waiting_;  ///< One for each left turn on the way here.
  std::uint32_t depth_ = 0;
  bool is_complete_ = false;
};

}  // namespace hornbeam::detail
