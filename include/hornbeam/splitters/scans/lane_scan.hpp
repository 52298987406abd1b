// Proposes the cuts of all features of a small node together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hornbeam/splitters/scans/network_sort.hpp"
#include "hornbeam/splitters/totals/judge.hpp"
#include "hornbeam/splitters/totals/terms.hpp"

namespace hornbeam {

/// Writes a candidate after every row of every lane but the last, without asking whether the next
/// rank differs; the ids say which are no cuts. That spends scoring to save bookkeeping, so it is
/// for cheap formulas. Lane i is trial `first_trial + i`, and has no gaps.
template <class Terms>
void propose_lanes(const NetworkSort& network, std::size_t n_lanes, std::size_t n_rows, Terms terms,
                   std::size_t first_trial, CandidateRoom room) {
  vectorized([=, &network]<class Isa>(Isa) {
    const std::size_t step = n_lanes * Terms::kWidth;
    for (std::size_t lane = 0; lane < n_lanes; ++lane) {
      const NetworkSort::Sorted sorted = network.sorted(lane, n_rows);
      Tally from_left(terms, nullptr, nullptr);
      Tally from_right(terms, nullptr, nullptr);
      double* left = room.left + (lane * Terms::kWidth);
      double* right = room.right + (lane * Terms::kWidth) + ((n_rows - 1) * step);
      for (std::size_t i = 0, j = n_rows - 1; j > 0; ++i, --j, left += step) {
        from_left.add(sorted.index(i));
        from_left.store(left);
        from_right.add(sorted.index(j));
        from_right.store(right -= step);
      }
    }

    using Ids = Lanes<CandidateId, Isa>;
    using Keys = typename VectorOf<NetworkSort::Key, sizeof(Ids) / 2>::Type;
    const NetworkSort::Key* keys = network.sorted(0, n_rows).keys;
    for (std::size_t i = 0; i + 1 < n_rows; ++i, keys += NetworkSort::kMostFeatures) {
      // Vectors run on into the next row's ids, which are written after these.
      for_each_lanes<CandidateId, Isa>(n_lanes, [&](std::size_t first, const Ids& lane) {
        Keys rank;
        Keys next;
        load_lanes(rank, keys + first);
        load_lanes(next, keys + first + NetworkSort::kMostFeatures);
        rank >>= NetworkSort::kPositionBits;
        rank = rank == next >> NetworkSort::kPositionBits ? -1 : rank << 1;
        const Ids ids = ((lane + static_cast<CandidateId>(first_trial)) << 32) |
                        __builtin_convertvector(rank, Ids);
        store_lanes(room.ids + (i * n_lanes) + first, ids);
      });
    }
  });
}

}  // namespace hornbeam
