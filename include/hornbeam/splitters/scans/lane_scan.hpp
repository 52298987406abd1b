// Proposes the cuts of all features of a small node together.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "hornbeam/splitters/scans/lane_keys.hpp"
#include "hornbeam/splitters/totals/judge.hpp"
#include "hornbeam/splitters/totals/terms.hpp"

namespace hornbeam {

/// Writes a candidate after every row of every lane but the last, without asking whether the next
/// rank differs; the ids say which are no cuts. That spends scoring to save bookkeeping, so it is
/// for cheap formulas. No lane may have gaps, and `trials` is read in whole vectors.
template <class Terms>
void propose_lanes(const LaneKeys& sorted, std::span<const CandidateId> trials, Terms terms,
                   CandidateRoom room) {
  vectorized([=, &sorted]<class Isa>(Isa) {
    const std::size_t n_rows = sorted.n_rows();
    const std::size_t n_lanes = trials.size();
    const std::size_t step = n_lanes * Terms::kWidth;
    const auto sum_sides = [&]<std::size_t... Lane>(std::size_t first,
                                                    std::index_sequence<Lane...>) {
      std::array<Tally<Terms>, sizeof...(Lane)> from_left{
          (void(Lane), Tally(terms, nullptr, nullptr))...};
      auto from_right = from_left;
      const LaneKeys::Key* up = sorted.lane(first).keys;
      const LaneKeys::Key* down = up + ((n_rows - 1) * LaneKeys::kMostFeatures);
      double* left = room.left + (first * Terms::kWidth);
      double* right = room.right + (first * Terms::kWidth) + ((n_rows - 1) * step);
      for (const auto* last = down; up != last; left += step) {
        right -= step;
        (from_left[Lane].add(LaneKeys::position_at(up + Lane)), ...);
        (from_right[Lane].add(LaneKeys::position_at(down + Lane)), ...);
        (from_left[Lane].store(left + (Lane * Terms::kWidth)), ...);
        (from_right[Lane].store(right + (Lane * Terms::kWidth)), ...);
        up += LaneKeys::kMostFeatures;
        down -= LaneKeys::kMostFeatures;
      }
    };
    std::size_t lane = 0;
    for (; lane + 3 <= n_lanes; lane += 3) sum_sides(lane, std::make_index_sequence<3>{});
    if (n_lanes - lane == 2) sum_sides(lane, std::make_index_sequence<2>{});
    if (n_lanes - lane == 1) sum_sides(lane, std::make_index_sequence<1>{});

    using Ids = Lanes<CandidateId, Isa>;
    using Keys = typename VectorOf<LaneKeys::Key, sizeof(Ids) / 2>::Type;
    const LaneKeys::Key* keys = sorted.lane(0).keys;
    for (std::size_t i = 0; i + 1 < n_rows; ++i, keys += LaneKeys::kMostFeatures) {
      // Vectors run on into the next row's ids, which are written after these.
      for (std::size_t first = 0; first < n_lanes; first += kLanesOf<CandidateId, Isa>) {
        Ids ids;
        load_lanes(ids, trials.data() + first);
        Keys rank;
        Keys next;
        load_lanes(rank, keys + first);
        load_lanes(next, keys + first + LaneKeys::kMostFeatures);
        rank >>= LaneKeys::kPositionBits;
        rank = rank == next >> LaneKeys::kPositionBits ? -1 : rank << 1;
        Ids wide;
        fill_lanes(wide, [&](std::size_t k) -> CandidateId { return rank[k]; });
        store_lanes(room.ids + (i * n_lanes) + first, ids | wide);
      }
    }
  });
}

}  // namespace hornbeam
