// Numbers a forest's levels or classes anew, so that it suits another list of labels.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

/// By feature: for each new code the old one, or `kNewLevel`. Levels that it leaves out are lost.
using LevelSources = std::map<std::uint32_t, std::vector<std::uint32_t>>;

inline constexpr std::uint32_t kNewLevel = ~0U;

/// By feature, the codes that some split sorts. All other levels go as unseen ones do.
inline std::map<std::uint32_t, std::vector<std::uint32_t>> sorted_levels(const Forest& forest) {
  std::map<std::uint32_t, std::vector<bool>> is_sorted;
  for (const SharedTree& tree : forest.trees()) {
    for (const LevelOrder& order : tree->orders()) {
      std::vector<bool>& own = is_sorted[order.feature()];
      own.resize(std::max<std::size_t>(own.size(), order.n_levels()));
      if (order.pool_position() != LevelOrder::kGap)
        std::fill_n(own.begin(), order.n_levels(), true);
      for (const LevelOrder::Place& place : order.places()) own[place.level] = true;
    }
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> codes;
  for (const auto& [feature, own] : is_sorted) {
    for (std::uint32_t code = 0; code < own.size(); ++code) {
      if (own[code]) codes[feature].push_back(code);
    }
  }
  return codes;
}

inline LevelOrder recode(const LevelOrder& order, std::span<const std::uint32_t> sources) {
  std::vector<LevelOrder::Place> places;
  for (std::uint32_t code = 0; code < sources.size(); ++code) {
    const std::uint32_t position = sources[code] < order.n_levels()
                                       ? order.position_of_level(sources[code])
                                       : LevelOrder::kGap;
    if (position != order.pool_position()) places.push_back({code, position});
  }
  return {order.feature(), static_cast<std::uint32_t>(sources.size()), std::move(places),
          order.pool_position()};
}

/// Replaces the trees one by one, so that a forest which shares none needs no room for two copies.
inline void recode_levels(Forest& forest, const LevelSources& sources) {
  const std::vector<bool> is_number = forest.features_split_as_numbers();
  for (const auto& [feature, codes] : sources) {
    require(feature < is_number.size() && !is_number[feature], "feature ", feature,
            " was trained as a number, so its levels cannot change");
  }
  forest.replace_trees([&](const SharedTree& tree) {
    std::vector<LevelOrder> orders;
    for (const LevelOrder& order : tree->orders()) {
      const auto found = sources.find(order.feature());
      orders.push_back(found == sources.end() ? order : recode(order, found->second));
    }
    if (std::ranges::equal(orders, tree->orders())) return tree;
    return std::make_shared<const Tree>(tree->with_orders(std::move(orders)));
  });
}

/// Gives each node in slot i the value that it had in slot `sources[i]`.
inline void reorder_values(Forest& forest, std::span<const std::uint32_t> sources) {
  const std::size_t width = forest.shape().n_values;
  require(sources.size() == width && std::ranges::max(sources) < width,
          "each value needs one source");
  std::vector<std::uint32_t> slots(width);
  for (std::uint32_t slot = 0; slot < width; ++slot) slots[sources[slot]] = slot;

  std::vector<SlotValue> value;
  forest.replace_trees([&](const SharedTree& tree) {
    TreeWriter writer(tree->shape(), tree->bag(), {tree->orders().begin(), tree->orders().end()});
    writer.reserve(tree->n_nodes());
    for (NodeId node = 0; node < tree->n_nodes(); ++node) {
      value.clear();
      tree->values().for_each(node,
                              [&](auto slot, double x) { value.push_back({slots[slot], x}); });
      std::ranges::sort(value, {}, &SlotValue::slot);
      writer.add_value(value);
      tree->is_leaf(node) ? writer.add_leaf(tree->stats(node))
                          : writer.add_split(tree->stats(node), tree->rule(node), tree->gain(node));
    }
    return std::make_shared<const Tree>(std::move(writer).finish());
  });
}

}  // namespace hornbeam::detail
