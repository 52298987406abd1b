// All of a tree that leads a row to its leaf.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/detail/model/split.hpp"
#include "hornbeam/detail/model/tiles.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/model/node.hpp"

namespace hornbeam::detail {

/// The exact splits, which any walk can use, and where they pay a second copy as Tiles.
class Splits {
 public:
  /// The most orders of levels that are worth applying to each row before it walks.
  static constexpr std::size_t kMostStagedOrders = 256;

  /// `splits` and `rows_before` are as TileCutter takes them.
  Splits(std::size_t n_features, std::vector<LevelOrder> orders, std::span<const Split> splits,
         std::span<const std::uint32_t> rows_before)
      : n_features_(n_features),
        orders_(std::move(orders)),
        has_tiles_(suits_tiles(splits.size())) {
    if (!has_tiles_ || splits.empty()) {
      splits_.assign(splits.begin(), splits.end());
    } else if (n_inputs() <= kMostNarrowInputs) {
      std::tie(tiles_, splits_) = TileCutter<std::uint8_t>(splits, rows_before).cut();
    } else {
      std::tie(tiles_, splits_) = TileCutter<std::uint16_t>(splits, rows_before).cut();
    }
  }

  [[nodiscard]] std::size_t size() const { return splits_.size(); }
  [[nodiscard]] std::span<const Split> all() const { return splits_; }
  [[nodiscard]] Link root() const { return splits_.empty() ? link_to_leaf(0) : 0; }
  const Split& operator[](Link link) const { return splits_[static_cast<std::size_t>(link)]; }

  [[nodiscard]] std::size_t n_features() const { return n_features_; }
  [[nodiscard]] std::size_t n_inputs() const { return n_features_ + orders_.size(); }
  [[nodiscard]] std::span<const LevelOrder> orders() const { return orders_; }
  [[nodiscard]] const LevelOrder& order(const SplitRule& rule) const {
    return orders_[static_cast<std::size_t>(rule.order)];
  }

  /// Null if this tree or this processor has none.
  [[nodiscard]] const Tiles* tiles() const { return has_tiles_ ? &tiles_ : nullptr; }

  /// What `rule` undoes.
  static std::uint32_t input_of(const SplitRule& rule, std::size_t n_features) {
    const auto order = static_cast<std::size_t>(rule.order);
    return rule.is_categorical() ? static_cast<std::uint32_t>(n_features + order) : rule.feature;
  }

  [[nodiscard]] std::uint32_t feature(const Split& split) const {
    const std::uint32_t input = split.input();
    return input < n_features_ ? input : orders_[input - n_features_].feature();
  }

  [[nodiscard]] SplitRule rule(const Split& split) const {
    SplitRule rule{feature(split), split.threshold(), split.missing_left()};
    if (split.input() >= n_features_) {
      rule.order = static_cast<std::int32_t>(split.input() - n_features_);
    }
    return rule;
  }

  /// `value_of(feature)` reads the row: a number, a level's code or NaN.
  template <class ValueOf>
  [[nodiscard]] bool sends_right(const Split& split, const ValueOf& value_of) const {
    if (split.input() < n_features_) return split.sends_right(value_of(split.input()));
    const LevelOrder& order = orders_[split.input() - n_features_];
    return split.sends_right(order.position(value_of(order.feature())));
  }

  template <class ValueOf>
  [[nodiscard]] Link next(Link at, const ValueOf& value_of) const {
    return (*this)[at].children[sends_right((*this)[at], value_of) ? 1 : 0];
  }

  template <class ValueOf>
  [[nodiscard]] LeafIndex find_leaf(Link from, const ValueOf& value_of) const {
    while (!is_leaf(from)) from = next(from, value_of);
    return leaf_of(from);
  }

  /// Each must have the feature and the positions of the one that it replaces.
  void replace_orders(std::vector<LevelOrder> orders) {
    require(std::ranges::equal(orders, orders_, {}, &LevelOrder::feature, &LevelOrder::feature),
            "each order of levels must keep its feature");
    orders_ = std::move(orders);
  }

 private:
  [[nodiscard]] bool suits_tiles(std::size_t n_splits) const {
    constexpr std::size_t kMostSplits = std::size_t{1} << 27;  // Their words then fit a Link.
    return widest_instruction_set() >= InstructionSet::kAvx2 && n_splits <= kMostSplits &&
           n_inputs() <= kMostTiledInputs && orders_.size() <= kMostStagedOrders &&
           std::ranges::all_of(orders_, &LevelOrder::fits_floats);
  }

  std::size_t n_features_;
  std::vector<LevelOrder> orders_;
  bool has_tiles_;
  Tiles tiles_;
  std::vector<Split> splits_;
};

}  // namespace hornbeam::detail
