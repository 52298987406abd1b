// A binary search.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam::detail {

/// The length of the prefix that holds. Unlike `partition_point`, it has no branch to miss, and
/// fetches what it may ask two steps later.
template <class Items, class Holds>
std::uint32_t count_while(const Items& items, const Holds& holds) {
  if (items.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t n = items.size(); n > 1; n -= n / 2) {
    for (const std::size_t eighths : {1U, 3U, 5U, 7U})
      __builtin_prefetch(&items[first + (eighths * n / 8)]);
    first += (n / 2) * static_cast<std::size_t>(holds(items[first + (n / 2) - 1]));
  }
  return static_cast<std::uint32_t>(first + (holds(items[first]) ? 1 : 0));
}

}  // namespace hornbeam::detail
