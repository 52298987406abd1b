// Sends one row down many trees, without allocating.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "hornbeam/model/tree.hpp"

namespace hornbeam {

/// Calls `use(tree, leaf)` for each tree in order. `value_of(feature)` reads the row.
///
/// One walk is a chain of cache misses, each waiting for the last. So many trees take one step each
/// in turn, and a tree's next branch is on its way from memory while the others move.
template <class ValueOf, class Use>
void for_each_leaf_of_row(std::span<const std::shared_ptr<const Tree>> trees,
                          const ValueOf& value_of, const Use& use) {
  constexpr std::size_t kMostWalks = 128;
  std::array<Branch::Link, kMostWalks> places;
  std::array<std::uint32_t, kMostWalks> walking;

  for (std::size_t first = 0; first < trees.size(); first += kMostWalks) {
    const auto group = trees.subspan(first, std::min(kMostWalks, trees.size() - first));
    std::size_t n_walking = 0;
    const auto move = [&](std::uint32_t walk, Branch::Link to) {
      places[walk] = to;
      walking[n_walking] = walk;
      n_walking += to >= 0 ? 1 : 0;
    };
    for (std::uint32_t walk = 0; walk < group.size(); ++walk) move(walk, group[walk]->root());
    while (n_walking > 0) {
      const std::span<const std::uint32_t> round(walking.data(), n_walking);
      n_walking = 0;
      for (const std::uint32_t walk : round) {
        const Tree& tree = *group[walk];
        const Branch::Link to = tree.step(places[walk], value_of);
        __builtin_prefetch(tree.branches().data() + std::max(to, 0));
        move(walk, to);
      }
    }
    for (std::size_t walk = 0; walk < group.size(); ++walk) {
      use(*group[walk], static_cast<NodeId>(~places[walk]));
    }
  }
}

}  // namespace hornbeam
