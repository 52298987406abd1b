// Drawing without replacement.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/sampling/random.hpp"

namespace hornbeam::detail {

template <class Count>
std::size_t count_drawn(std::span<Count> counts) {
  return counts.size() - static_cast<std::size_t>(std::ranges::count(counts, 0));
}

/// Picks `n_picked` of the counts that are not zero, each set as likely as any other. It clears the
/// others, or without `keeps_picked` those.
template <class Count>
void pick_at_random(std::span<Count> counts, std::size_t n_picked, Random random,
                    bool keeps_picked = true) {
  auto n_left = static_cast<std::uint32_t>(count_drawn(counts));
  for (Count& count : counts) {
    // A count of zero takes no random number, so that it might as well not be there.
    const auto is_drawn = static_cast<std::uint32_t>(count > 0);
    const auto is_picked = static_cast<std::uint32_t>(Random(random).below(n_left) < n_picked);
    random.skip(is_drawn);
    n_left -= is_drawn;
    n_picked -= is_picked & is_drawn;
    count = static_cast<Count>(count * static_cast<Count>((is_picked != 0) == keeps_picked));
  }
}

}  // namespace hornbeam::detail
