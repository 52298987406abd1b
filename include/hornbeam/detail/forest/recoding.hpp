// Numbers a tree's levels or classes anew, so that it suits another list of labels.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "hornbeam/detail/forest/column_checks.hpp"
#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

/// A list of codes for each of some features.
using CodesByFeature = std::map<std::uint32_t, std::vector<std::uint32_t>>;

/// The positions that all splits on an order send where they send a missing value.
struct PositionsAsMissing {
  double above = -kInfinity;
  double up_to = kInfinity;

  void narrow(const Split& split) {
    split.missing_left() ? up_to = std::min(up_to, split.threshold())
                         : above = std::max(above, split.threshold());
  }
  [[nodiscard]] bool holds(double position) const {
    return !(position <= above || position > up_to);
  }
};

/// The codes that some tree has put in order, and those of them that some split parts from the
/// missing values. All other levels go as unseen ones do.
inline std::array<CodesByFeature, 2> ordered_levels(const Forest& forest) {
  std::map<std::uint32_t, std::vector<std::uint8_t>> n_lists;  // How many of the two hold a code.
  for (const SharedTree& tree : forest.trees()) {
    const Splits& splits = tree->compact().splits;
    std::vector<PositionsAsMissing> by_order(splits.orders().size());
    for (const Split& split : splits.all().first(by_order.empty() ? 0 : splits.size())) {
      if (split.input() >= splits.n_features())
        by_order[split.input() - splits.n_features()].narrow(split);
    }
    auto as_missing = by_order.begin();
    for (const LevelOrder& order : splits.orders()) {
      std::vector<std::uint8_t>& own = n_lists[order.feature()];
      own.resize(std::max<std::size_t>(own.size(), order.n_levels()));
      const auto look_at = [&](std::uint32_t level) {
        if (own[level] < 2) own[level] = as_missing->holds(order.position_of_level(level)) ? 1 : 2;
      };
      if (order.pool_position() == LevelOrder::kMissing) {
        for (const LevelOrder::Place& place : order.places()) look_at(place.level);
      } else {
        for (std::uint32_t level = 0; level < order.n_levels(); ++level) look_at(level);
      }
      ++as_missing;
    }
  }
  std::array<CodesByFeature, 2> codes;
  for (const auto& [feature, own] : n_lists) {
    for (std::uint32_t code = 0; code < own.size(); ++code) {
      for (std::size_t list = 0; list < own[code]; ++list) codes[list][feature].push_back(code);
    }
  }
  return codes;
}

inline LevelOrder recode(const LevelOrder& order, std::span<const std::uint32_t> sources) {
  std::vector<LevelOrder::Place> places;
  for (std::uint32_t code = 0; code < sources.size(); ++code) {
    const std::uint32_t position = order.rank_of_level(sources[code]);
    if (position != order.pool_position()) places.push_back({code, position});
  }
  return {order.feature(), static_cast<std::uint32_t>(sources.size()), std::move(places),
          order.pool_position()};
}

/// `sources` has for each new code the old one, or LevelOrder::kMissing.
inline void recode_levels(Forest& forest, const CodesByFeature& sources) {
  const std::vector<bool> is_number = features_split_as_numbers(forest.trees());
  for (const auto& [feature, codes] : sources) {
    require(feature < is_number.size() && !is_number[feature], "feature ", feature,
            " was trained as a number, so its levels cannot change");
  }
  forest.replace_trees([&](const SharedTree& tree) {
    std::vector<LevelOrder> orders;
    for (const LevelOrder& order : tree->compact().splits.orders()) {
      const auto found = sources.find(order.feature());
      orders.push_back(found == sources.end() ? order : recode(order, found->second));
    }
    if (std::ranges::equal(orders, tree->compact().splits.orders())) return tree;
    // A copy would leave the tree's memory idle, in the heap of the thread that grew it.
    SharedTree own = tree.use_count() == 1 ? tree : share(*tree);
    const_cast<Splits&>(own->compact().splits).replace_orders(std::move(orders));
    return own;
  });
}

/// Gives each node in slot i the value that it had in slot `sources[i]`.
inline void reorder_values(Forest& forest, std::span<const std::uint32_t> sources) {
  const std::size_t width = forest.shape().n_values;
  require(sources.size() == width && std::ranges::max(sources) < width,
          "each value needs one source");
  std::vector<std::uint32_t> new_slots(width);
  for (std::uint32_t slot = 0; slot < width; ++slot) new_slots[sources[slot]] = slot;

  std::vector<std::pair<std::uint32_t, double>> entries;
  std::vector<std::uint32_t> slots;
  std::vector<double> numbers;
  const auto reordered = [&](ValueView value) {
    entries.clear();
    value.for_each([&](auto slot, double x) { entries.emplace_back(new_slots[slot], x); });
    std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
    slots.resize(entries.size());
    numbers.resize(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) std::tie(slots[i], numbers[i]) = entries[i];
    return ValueView{numbers, slots.data()};
  };
  forest.replace_trees([&](const SharedTree& tree) {
    const CompactTree& old = tree->compact();
    const NodeTable nodes = old.expand();
    TreeWriter writer(old.shape, old.bag, {old.splits.orders().begin(), old.splits.orders().end()});
    for (NodeId id = 0; id < nodes.size(); ++id) {
      const NodeTable::Node& node = nodes[id];
      const ValueView value = reordered(nodes.value(id));
      node.is_leaf() ? writer.add_leaf(node.stats, value)
                     : writer.add_split(node.rule, node.stats, value, node.gain);
    }
    return share(std::move(writer).finish());
  });
}

}  // namespace hornbeam::detail
