// Has a criterion score the cuts of sorted lanes.
//
// Between equal ranks there is no cut, and half the places may be such. The others are packed
// together, so a formula sees nothing but real splits.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/kernels/lane_kernel.hpp"

namespace hornbeam::detail {

class LaneScorer {
 public:
  /// `write_sides(group, block)` writes a group's places, and `score(block, size, scores)` is as
  /// `BlockScorer::apply_formula`.
  template <class WriteSides, class Score>
  void score(const SortedLanes& lanes, BlockScorer& scorer, std::size_t n_numbers,
             const WriteSides& write_sides, const Score& score) {
    const std::size_t capacity = scorer.block_size() + lanes.cuts_per_group();
    places_.reserve(n_numbers, lanes.cuts_per_group());
    cuts_.reserve(n_numbers, capacity);
    bits_.take(lanes.n_groups() * lanes.cuts_per_group());
    double* scores = scores_.take(capacity + kMostLanes);
    for (std::size_t first = 0, end = 0; first < lanes.n_groups(); first = end) {
      std::size_t size = 0;
      for (; end < lanes.n_groups() && size < scorer.block_size(); ++end) {
        write_sides(end, places_);
        size = pack(lanes, end, n_numbers, size);
        assert(size <= capacity);
      }
      if (size > 0) score(cuts_, size, scores);
      scorer.apply_constraints(cuts_, {scores, size},
                               [&, lane = cuts_.left(n_numbers)](std::size_t i) {
                                 return lanes.constraints[static_cast<std::int32_t>(lane[i])];
                               });
      unpack(lanes, first, end);
    }
  }

 private:
  /// Under constraints, the row after the block's last takes each cut's lane. Returns the block's
  /// new size.
  [[nodiscard]] std::size_t pack(const SortedLanes& lanes, std::size_t group, std::size_t n_numbers,
                                 std::size_t start) const {
    return vectorized([=, this]<class Isa>(Isa isa) {
      const LaneKey* keys = lanes.keys_of(group);
      std::uint8_t* bits = &bits_[group * lanes.cuts_per_group()];
      const std::size_t pitch = cuts_.pitch();
      const std::size_t own_pitch = places_.pitch();
      const std::array from{places_.left(0), places_.right(0)};
      const std::array to{cuts_.left(0), cuts_.right(0)};
      std::size_t size = start;
      for_each_lanes<double, Isa>(
          lanes.lanes_in(group),
          [&](std::size_t lane, const Doubles<Isa>& number) HORNBEAM_FLATTEN {
            for (std::size_t at = lanes.first_cut + lane; at < lanes.end_cut; at += kGroupLanes) {
              Doubles<Isa> own{};
              refuse_where_alike(isa, keys + at, keys + at + kGroupLanes, ~lanes.payload_mask(),
                                 own);
              const std::uint32_t are_cuts = lanes_up_to(isa, Doubles<Isa>{}, own);
              for (std::size_t j = 0; j < n_numbers; ++j) {
                for (std::size_t side = 0; side < 2; ++side) {
                  load_lanes(own, from[side] + (j * own_pitch) + at);
                  store_where(isa, are_cuts, own, to[side] + (j * pitch) + size);
                }
              }
              if (lanes.constraints != nullptr)
                store_where(isa, are_cuts, number + static_cast<double>(group * kGroupLanes),
                            to[0] + (n_numbers * pitch) + size);
              bits[at] = static_cast<std::uint8_t>(are_cuts);
              size += static_cast<std::size_t>(std::popcount(are_cuts));
            }
          });
      return size;
    });
  }

  /// NaN counts as +inf.
  void unpack(const SortedLanes& lanes, std::size_t first, std::size_t end) const {
    vectorized([=, this]<class Isa>(Isa isa) {
      const double* next = scores_.data();
      for (std::size_t group = first; group < end; ++group) {
        const std::uint8_t* bits = &bits_[group * lanes.cuts_per_group()];
        for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<double, Isa>) {
          lanes.record(isa, group, lane, [&](std::size_t at, Doubles<Isa>& score) HORNBEAM_FLATTEN {
            load_where(isa, bits[at], next, score);
            next += std::popcount(bits[at]);
            score = score < kInfinity ? score : kInfinity;
          });
        }
      }
    });
  }

  SideBlock places_;  ///< Of one group.
  SideBlock cuts_;
  Scratch<std::uint8_t> bits_;  ///< For each vector of places, those that are cuts.
  Scratch<double> scores_;
};

}  // namespace hornbeam::detail
