// Proposes the cuts of all features of a small node together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/splitters/scans/lane_keys.hpp"
#include "hornbeam/detail/splitters/totals/block_scorer.hpp"
#include "hornbeam/detail/splitters/totals/terms.hpp"

namespace hornbeam::detail {

/// Writes a candidate after each row of each sorted lane, without asking whether the next rank
/// differs; the ids mark those that are no cuts as fillers. No lane may have missing values.
template <class Terms>
struct LaneScan {
  const LaneKeys::Key* keys;
  std::size_t n_rows;
  std::span<const CandidateId> trials;  ///< One for each lane. It is read in whole vectors.
  std::size_t min_rows;                 ///< On either side; at most half of the rows.
  Terms terms;

  [[nodiscard]] std::size_t n_cuts() const { return n_rows + 1 - (2 * min_rows); }
  [[nodiscard]] std::size_t n_candidates() const { return trials.size() * n_cuts(); }

  /// Returns the count of candidates written. A cheap formula scores fillers faster than they are
  /// dropped.
  [[nodiscard]] std::size_t propose(CandidateRoom room, bool keeps_fillers) const {
    return vectorized([scan = *this, room, keeps_fillers]<class Isa>(Isa) {
      std::size_t lane = 0;
      for (; lane + 3 <= scan.trials.size(); lane += 3) scan.template sum_sides<Isa, 3>(lane, room);
      if (scan.trials.size() - lane == 2) scan.template sum_sides<Isa, 2>(lane, room);
      if (scan.trials.size() - lane == 1) scan.template sum_sides<Isa, 1>(lane, room);
      scan.template write_ids<Isa>(room.ids);
      return keeps_fillers ? scan.n_candidates() : scan.template drop_fillers<Isa>(room);
    });
  }

 private:
  static constexpr std::size_t kWidth = Terms::kWidth;
  static constexpr std::size_t kPitch = LaneKeys::kMostFeatures;

  /// As much of a group's totals as a register holds.
  template <class Isa>
  using Part =
      typename VectorOf<double, std::min(kWidth * sizeof(double), kRegisterBytes<Isa>)>::Type;

  template <class Isa, std::size_t Count>
  void sum_sides(std::size_t first_lane, CandidateRoom room) const {
    constexpr std::size_t kPart = sizeof(Part<Isa>) / sizeof(double);
    for (std::size_t k = 0; k < kWidth; k += kPart) {
      std::array<Part<Isa>, Count> from_left{};
      std::array<Part<Isa>, Count> from_right{};
      const LaneKeys::Key* up = keys + first_lane;
      const LaneKeys::Key* down = up + ((n_rows - 1) * kPitch);
      const auto add_rows = [&] {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < Count; ++lane) {
          Part<Isa> own;
          load_lanes(own, terms.at(LaneKeys::position_at(up + lane)) + k);
          from_left[lane] += own;
          load_lanes(own, terms.at(LaneKeys::position_at(down + lane)) + k);
          from_right[lane] += own;
        }
        up += kPitch;
        down -= kPitch;
      };
      for (std::size_t i = 1; i < min_rows; ++i) add_rows();

      const std::size_t step = trials.size() * kWidth;
      double* left = room.left + (first_lane * kWidth) + k;
      double* right = room.right + (first_lane * kWidth) + k + (n_cuts() * step);
      for (const double* end = left + (n_cuts() * step); left != end; left += step) {
        add_rows();
        right -= step;
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < Count; ++lane) {
          store_lanes(left + (lane * kWidth), Part<Isa>{from_left[lane]});
          store_lanes(right + (lane * kWidth), Part<Isa>{from_right[lane]});
        }
      }
    }
  }

  /// Vectors run on into the next row's ids, which are written after these.
  template <class Isa>
  void write_ids(CandidateId* ids) const {
    using Ids = Lanes<CandidateId, Isa>;
    using Keys = typename VectorOf<LaneKeys::Key, sizeof(Ids) / 2>::Type;
    const LaneKeys::Key* row = keys + ((min_rows - 1) * kPitch);
    for (const auto* end = row + (n_cuts() * kPitch); row != end; row += kPitch) {
      for (std::size_t first = 0; first < trials.size(); first += kLanesOf<CandidateId, Isa>) {
        Keys rank;
        Keys next;
        load_lanes(rank, row + first);
        load_lanes(next, row + first + kPitch);
        rank >>= LaneKeys::kPositionBits;
        rank = (rank << 1) | (rank == next >> LaneKeys::kPositionBits);
        Ids wide;
        Ids trial;
        fill_lanes(wide, [&](std::size_t lane) -> CandidateId { return rank[lane]; });
        load_lanes(trial, trials.data() + first);
        store_lanes(ids + first, trial | wide);
      }
      ids += trials.size();
    }
  }

  template <class Isa>
  [[nodiscard]] std::size_t drop_fillers(CandidateRoom room) const {
    std::size_t n_kept = 0;
    for (std::size_t i = 0; i < n_candidates(); ++i) {
      for (std::size_t k = 0; k < kWidth; k += sizeof(Part<Isa>) / sizeof(double)) {
        Part<Isa> left;
        Part<Isa> right;
        load_lanes(left, room.left + (i * kWidth) + k);
        load_lanes(right, room.right + (i * kWidth) + k);
        store_lanes(room.left + (n_kept * kWidth) + k, left);
        store_lanes(room.right + (n_kept * kWidth) + k, right);
      }
      const CandidateId id = room.ids[i];
      room.ids[n_kept] = id;
      n_kept += static_cast<std::size_t>(!is_filler(id));
    }
    return n_kept;
  }
};

}  // namespace hornbeam::detail
