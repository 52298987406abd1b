// scikit-learn's splits on categories as orders of levels, and the other way round.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/model/level_order.hpp"
#include "hornbeam/model/forest.hpp"
#include "hornbeam/model/tree.hpp"

namespace hornbeam::python {

/// What a node of scikit-learn 1.10 asks, as `goes_left` in its tree/_utils.pxd reads it.
struct SklearnSplit {
  enum class Kind : std::int8_t { kNumeric = 0, kBitset = 1, kHash = 2 };
  static constexpr std::size_t kWordBits = 32;
  static constexpr std::size_t kWords = 8;
  static constexpr std::size_t kBits = kWords * kWordBits;

  Kind kind;
  SplitRule rule;
  std::span<const std::uint32_t> words;  ///< The levels that go left, or first the hash's seed.

  [[nodiscard]] bool sends_left(std::uint32_t level) const {
    if (kind == Kind::kBitset) return ((words[level / kWordBits] >> (level % kWordBits)) & 1U) != 0;
    std::uint32_t hash = words[0] ^ level;  // Wellons' lowbias32.
    hash = (hash ^ (hash >> 16U)) * 0x7feb352dU;
    hash = (hash ^ (hash >> 15U)) * 0x846ca68bU;
    return ((hash ^ (hash >> 16U)) & 1U) != 0;
  }
};

/// Restates the splits of one tree, which it must be shown from the root down.
///
/// A hash sends half of all levels each way, so an order lists only the levels that reach its node
/// and do not go where missing values go. Splits that list the same levels share an order.
class SklearnSplitReader {
 public:
  /// For each feature that was split above a node, the levels that reach it, in any order.
  using Reach = std::map<std::uint32_t, std::span<std::uint32_t>>;

  /// `n_levels` has an entry for each feature, which is 0 unless it is categorical.
  explicit SklearnSplitReader(std::span<const std::uint32_t> n_levels) : n_levels_(n_levels) {}

  /// Gives a rule on `orders()`, and narrows the node's reach, passed twice, to its children's.
  SplitRule read(const SklearnSplit& split, Reach& left, Reach& right) {
    check(split);
    SplitRule rule = split.rule;
    if (split.kind == SklearnSplit::Kind::kNumeric) return rule;

    const auto found = left.find(rule.feature);
    const auto levels = found == left.end() ? all_levels(rule.feature) : found->second;
    // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile libstdc++'s subrange.
    const auto middle = std::partition(
        levels.begin(), levels.end(), [&](std::uint32_t level) { return split.sends_left(level); });
    left[rule.feature] = {levels.begin(), middle};
    right[rule.feature] = {middle, levels.end()};

    // The listed levels are at position 0.
    rule.threshold = rule.missing_left ? -0.5 : 0.5;
    rule.order = order_of(rule.feature, (rule.missing_left ? right : left)[rule.feature]);
    return rule;
  }

  [[nodiscard]] std::span<const LevelOrder> orders() const { return orders_; }

 private:
  void check(const SklearnSplit& split) const {
    using enum SklearnSplit::Kind;
    const std::uint32_t feature = split.rule.feature;
    require(split.kind == kNumeric || split.kind == kBitset || split.kind == kHash,
            "scikit-learn's split_kind ", static_cast<int>(split.kind), " is unknown to Hornbeam");
    require(feature < n_levels_.size(), "a split's feature is out of range");
    require((split.kind == kNumeric) == (n_levels_[feature] == 0), "feature ", feature,
            " has a split that does not suit its type");
    require(split.kind != kBitset || n_levels_[feature] <= SklearnSplit::kBits, "feature ", feature,
            " has more levels than its split has bits");
  }

  std::span<std::uint32_t> all_levels(std::uint32_t feature) {
    std::vector<std::uint32_t>& levels = level_lists_.emplace_back(n_levels_[feature]);
    std::iota(levels.begin(), levels.end(), 0U);
    return levels;
  }

  std::int32_t order_of(std::uint32_t feature, std::span<std::uint32_t> listed) {
    std::ranges::sort(listed);
    const auto [entry, is_new] = order_indices_.try_emplace(
        {feature, {listed.begin(), listed.end()}}, static_cast<std::int32_t>(orders_.size()));
    if (is_new) {
      std::vector<LevelOrder::Place> places;
      places.reserve(listed.size());
      for (const std::uint32_t level : listed) places.push_back({level, 0});
      orders_.emplace_back(feature, n_levels_[feature], std::move(places));
    }
    return entry->second;
  }

  std::span<const std::uint32_t> n_levels_;
  std::vector<std::vector<std::uint32_t>> level_lists_;  ///< What each `Reach` points into.
  std::vector<LevelOrder> orders_;
  std::map<std::pair<std::uint32_t, std::vector<std::uint32_t>>, std::int32_t> order_indices_;
};

/// `kWords` words for each node. Bit i tells whether the level `listed[feature][i]` goes left.
inline std::vector<std::uint32_t> sklearn_bitsets(
    const Tree& tree, const std::vector<std::vector<std::uint32_t>>& listed) {
  require(listed.size() == tree.shape().n_features, "each feature needs a list of levels");
  std::vector<std::uint32_t> words(tree.n_nodes() * SklearnSplit::kWords);
  const NodeTable nodes = tree.compact().expand();
  for (NodeId node = 0; node < nodes.size(); ++node) {
    const SplitRule& rule = nodes[node].rule;
    if (!rule.is_categorical()) continue;
    const std::vector<std::uint32_t>& levels = listed[rule.feature];
    require(levels.size() <= SklearnSplit::kBits, "a list has more levels than a split has bits");
    for (std::size_t bit = 0; bit < levels.size(); ++bit) {
      if (!tree.goes_left(rule, levels[bit])) continue;
      words[(node * SklearnSplit::kWords) + (bit / SklearnSplit::kWordBits)] |=
          1U << (bit % SklearnSplit::kWordBits);
    }
  }
  return words;
}

}  // namespace hornbeam::python
