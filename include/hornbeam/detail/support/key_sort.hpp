// Sorts positions by a 32-bit rank.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A rank above a position, so that keys order by rank and then by position.
using SortKey = std::uint64_t;

inline SortKey make_key(std::uint32_t rank, std::size_t position) {
  return (SortKey{rank} << 32) | position;
}
inline std::uint32_t rank_of(SortKey key) { return static_cast<std::uint32_t>(key >> 32); }
inline std::uint32_t position_of(SortKey key) { return static_cast<std::uint32_t>(key); }

class KeySorter {
 public:
  /// Sorts keys whose positions ascend and whose ranks lie in [lowest, highest].
  void sort(std::span<SortKey> keys, std::uint32_t lowest, std::uint32_t highest) {
    const auto n_bits = static_cast<unsigned>(std::bit_width(highest - lowest));
    if (keys.size() < 2 || n_bits == 0) return;
    if (keys.size() > kMostCompared) {
      sort_by_digits(keys, lowest, n_bits);
    } else if (n_bits + kIndexBits < 32) {
      sort_by_counting_smaller(keys, lowest);
    } else {
      std::ranges::sort(keys);
    }
  }

 private:
  static constexpr unsigned kIndexBits = 7;
  static constexpr std::size_t kMostCompared = std::size_t{1} << kIndexBits;
  static constexpr unsigned kMostDigitBits = 11;

  // A key belongs after as many keys as are smaller. That is quadratic, but has no branch to miss.
  static void sort_by_counting_smaller(std::span<SortKey> keys, std::uint32_t lowest) {
    vectorized([=]<class Isa>(Isa) {
      using Ints = Lanes<std::int32_t, Isa>;
      constexpr std::size_t kLanes = sizeof(Ints) / sizeof(std::int32_t);
      const std::size_t n = keys.size();
      // NOLINTBEGIN(*-member-init): clearing them would cost as much as the sort.
      std::array<SortKey, kMostCompared> unsorted;
      std::array<std::int32_t, kMostCompared + (2 * kLanes)> narrow;
      std::array<std::int32_t, kMostCompared + (2 * kLanes)> places;
      // NOLINTEND(*-member-init)
      for (std::size_t i = 0; i < n; ++i) {
        unsorted[i] = keys[i];
        narrow[i] = static_cast<std::int32_t>(((rank_of(keys[i]) - lowest) << kIndexBits) | i);
      }
      std::fill_n(&narrow[n], 2 * kLanes, 0);
      for (std::size_t first = 0; first < n; first += 2 * kLanes) {
        Ints some;
        Ints more;
        load_lanes(some, &narrow[first]);
        load_lanes(more, &narrow[first + kLanes]);
        Ints below_some{};
        Ints below_more{};
        for (std::size_t i = 0; i < n; ++i) {
          below_some = some > narrow[i] ? below_some + 1 : below_some;
          below_more = more > narrow[i] ? below_more + 1 : below_more;
        }
        store_lanes(&places[first], below_some);
        store_lanes(&places[first + kLanes], below_more);
      }
      for (std::size_t i = 0; i < n; ++i) keys[static_cast<std::size_t>(places[i])] = unsorted[i];
    });
  }

  // Least significant digit first, in as few passes as keep the counters no more than the keys.
  void sort_by_digits(std::span<SortKey> keys, std::uint32_t lowest, unsigned n_bits) {
    const unsigned most_bits =
        std::min(static_cast<unsigned>(std::bit_width(keys.size())) + 1, kMostDigitBits);
    const unsigned n_passes = (n_bits + most_bits - 1) / most_bits;
    const unsigned digit_bits = (n_bits + n_passes - 1) / n_passes;
    const std::uint32_t mask = (1U << digit_bits) - 1;

    std::span<SortKey> from = keys;
    std::span<SortKey> to(spare_.take(keys.size()), keys.size());
    const std::span<std::uint32_t> starts(starts_.take(mask + 1), mask + 1);
    for (unsigned shift = 0; shift < n_bits; shift += digit_bits, std::swap(from, to)) {
      const auto digit = [=](SortKey key) { return ((rank_of(key) - lowest) >> shift) & mask; };
      std::ranges::fill(starts, 0);
      for (const SortKey key : from) ++starts[digit(key)];
      std::uint32_t total = 0;
      for (std::uint32_t& start : starts) start = std::exchange(total, total + start);
      for (const SortKey key : from) to[starts[digit(key)]++] = key;
    }
    if (from.data() != keys.data()) std::ranges::copy(from, keys.begin());
  }

  Scratch<SortKey> spare_;
  Scratch<std::uint32_t> starts_;
};

}  // namespace hornbeam::detail
