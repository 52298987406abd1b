// Many walks, split by split, on any processor.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/model/split.hpp"

namespace hornbeam::detail {

/// Takes each walk from `start(walk)` to its leaf. `next(walk, split)` gives the Link one step on.
///
/// One walk is a chain of loads that each wait for the last. So a few go side by side, `kSteps` at
/// a time and without a branch. Then those that have arrived leave the list, and new ones join it:
/// a deep walk holds up no other.
template <std::size_t kSteps, class Start, class Next>
void walk_splits(std::span<LeafIndex> leaves, const Start& start, const Next& next) {
  constexpr std::size_t kInterleaved = 4;
  constexpr std::size_t kListed = 128;
  // NOLINTBEGIN(*-member-init): clearing them would take as long as the walks of a small forest.
  std::array<Link, kListed + kInterleaved> links;
  std::array<std::uint32_t, kListed + kInterleaved> walks;
  // NOLINTEND(*-member-init)
  std::size_t n_listed = 0;
  const auto list = [&](std::uint32_t walk, Link link) {
    leaves[walk] = leaf_of(link);
    links[n_listed] = link;
    walks[n_listed] = walk;
    n_listed += is_leaf(link) ? 0 : 1;
  };

  for (std::uint32_t n_started = 0;;) {
    for (; n_listed < kListed && n_started < leaves.size(); ++n_started) {
      list(n_started, start(n_started));
    }
    if (n_listed == 0) return;
    std::fill_n(&links[n_listed], kInterleaved, links[0]);
    std::fill_n(&walks[n_listed], kInterleaved, walks[0]);
    for (std::size_t first = 0; first < n_listed; first += kInterleaved) {
      std::array<Link, kInterleaved> at{};
      std::copy_n(&links[first], kInterleaved, at.begin());
#pragma GCC unroll 8
      for (std::size_t step = 1; step <= kSteps; ++step) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kInterleaved; ++i) {
          // Children follow their parents, so until the last step a walk waits above its leaf.
          const Link to = next(walks[first + i], at[i]);
          at[i] = step < kSteps ? std::max(at[i], to) : to;
        }
      }
      std::ranges::copy(at, &links[first]);
    }
    const std::size_t n_moved = std::exchange(n_listed, 0);
    for (std::size_t i = 0; i < n_moved; ++i) list(walks[i], links[i]);
  }
}

}  // namespace hornbeam::detail
