// What one feature's ranks span within a node.
#pragma once

#include <cstddef>
#include <span>

#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/detail/support/cpu.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// The extremes are those of the rows that have a value.
struct RankRange {
  Rank lowest;
  Rank end;  ///< Past the highest; 0 if all values are missing.
  bool has_missing;

  [[nodiscard]] Rank span() const { return end - lowest; }
  [[nodiscard]] bool varies() const { return end > 0 && (span() > 1 || has_missing); }
};

/// `ranks` are read in whole vectors.
inline RankRange range_of(std::span<const Rank> ranks, Rank missing_rank) {
  return vectorized([=]<class Isa>(Isa) {
    using Ranks = Lanes<std::int32_t, Isa>;
    const auto first_rank = static_cast<std::int32_t>(ranks[0]);
    const auto missing = static_cast<std::int32_t>(missing_rank);
    Ranks lowest = Ranks{} + first_rank;
    Ranks highest = lowest;
    Ranks highest_value = Ranks{} - 1;
    for_each_lanes<std::int32_t, Isa>(ranks.size(), [&](std::size_t first, const Ranks& position) {
      Ranks some;
      load_lanes(some, ranks.data() + first);
      some = position < static_cast<std::int32_t>(ranks.size()) ? some : first_rank;
      lowest = some < lowest ? some : lowest;
      highest = some > highest ? some : highest;
      some = some == missing ? -1 : some;
      highest_value = some > highest_value ? some : highest_value;
    });
    return RankRange{static_cast<Rank>(smallest_lane(lowest)),
                     static_cast<Rank>(largest_lane(highest_value) + 1),
                     largest_lane(highest) == missing};
  });
}

/// Lists the places, counted from `start`, of the bins from `first` to `last`. Returns their count.
/// Both arrays are used in whole vectors.
inline std::size_t find_between(std::span<const std::uint32_t> bins, std::uint32_t first,
                                std::uint32_t last, std::uint32_t start, std::uint32_t* places) {
  return vectorized([=, low = static_cast<std::int32_t>(first),
                     high = static_cast<std::int32_t>(last)]<class Isa>(Isa isa) {
    std::size_t size = 0;
    for_each_lanes<std::int32_t, Isa>(bins.size(), [&](std::size_t at, const Ints<Isa>& place) {
      Ints<Isa> bin;
      load_lanes(bin, &bins[at]);
      const Ints<Isa> is_outside =
          (bin - low) | (high - bin) | (static_cast<std::int32_t>(bins.size()) - 1 - place);
      size += store_kept(isa, places + size, place + static_cast<std::int32_t>(start), ~is_outside);
    });
    return size;
  });
}

}  // namespace hornbeam::detail
