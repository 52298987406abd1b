// Sends one row down many trees, without allocating.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "hornbeam/model/tree.hpp"

namespace hornbeam::detail {

/// Calls `use(tree, leaf)` for each tree in order. `value_of(feature)` reads the row.
///
/// One walk is a chain of cache misses, each waiting for the last. So many trees take one step each
/// in turn, and a tree's next step is on its way from memory while the others move.
template <class ValueOf, class Use>
void for_each_leaf_of_row(std::span<const std::shared_ptr<const Tree>> trees,
                          const ValueOf& value_of, const Use& use) {
  constexpr std::size_t kMostWalks = 128;
  std::array<StepIndex, kMostWalks> places;
  std::array<std::uint32_t, kMostWalks> walking;

  for (std::size_t first = 0; first < trees.size(); first += kMostWalks) {
    const auto group = trees.subspan(first, std::min(kMostWalks, trees.size() - first));
    std::size_t n_walking = group.size();
    std::fill_n(places.begin(), n_walking, 0);
    std::iota(walking.data(), walking.data() + n_walking, 0U);
    while (n_walking > 0) {
      for (const std::uint32_t walk : std::span(walking.data(), std::exchange(n_walking, 0))) {
        const Tree& tree = *group[walk];
        const StepIndex to = tree.next(places[walk], value_of);
        __builtin_prefetch(&tree.steps()[to]);
        walking[n_walking] = walk;
        n_walking += static_cast<std::size_t>(to != std::exchange(places[walk], to));
      }
    }
    for (std::size_t walk = 0; walk < group.size(); ++walk) {
      use(*group[walk], group[walk]->steps()[places[walk]].leaf_id());
    }
  }
}

}  // namespace hornbeam::detail
