// How small nodes' rows are added up along sorted lanes and scored.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/detail/kernels/block_scorer.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// A rank above a payload, by which the kernel knows the row.
using LaneKey = std::uint32_t;
inline constexpr std::size_t kGroupLanes = 16;

/// The bits that a table's ranks leave of a LaneKey.
inline unsigned payload_bits_of(const RankedTable& table) {
  return static_cast<unsigned>(std::countl_zero(table.largest_rank() | UINT16_MAX));
}

struct Payloads {
  const LaneKey* first;
  std::size_t pitch;

  [[nodiscard]] const LaneKey* of(std::size_t node) const { return first + (node * pitch); }
};

/// Groups of 16 lanes, each of which holds one node's rows in the order of one feature. A group is
/// stored position after position, and so are the scores of the cuts after those.
struct SortedLanes {
  const LaneKey* keys;
  std::size_t n_rows;
  std::size_t n_lanes;
  unsigned payload_bits;

  /// The places in a group of the cuts that leave both sides enough rows.
  std::size_t first_cut;
  std::size_t end_cut;

  const std::uint32_t* nodes;     ///< By lane, the node's place in the batch.
  const Constraint* constraints;  ///< By lane; null without monotonic constraints.
  double* scores;
  double* best_scores;  ///< By lane, its best score.

  [[nodiscard]] std::size_t n_groups() const { return (n_lanes + kGroupLanes - 1) / kGroupLanes; }
  [[nodiscard]] std::size_t lanes_in(std::size_t group) const {
    return std::min(kGroupLanes, n_lanes - (group * kGroupLanes));
  }
  [[nodiscard]] std::size_t cuts_per_group() const { return (n_rows - 1) * kGroupLanes; }
  [[nodiscard]] const LaneKey* keys_of(std::size_t group) const {
    return keys + (group * n_rows * kGroupLanes);
  }
  [[nodiscard]] double* scores_of(std::size_t group) const {
    return scores + (group * cuts_per_group());
  }
  [[nodiscard]] LaneKey payload_mask() const { return (LaneKey{1} << payload_bits) - 1; }

  /// For one vector of a group's lanes: has `score_at(place, scores)` score each cut that leaves
  /// enough rows, refuses those between equal ranks, and stores the scores and the best.
  template <class Isa, class ScoreAt>
  HORNBEAM_FLATTEN void record(Isa isa, std::size_t group, std::size_t lane,
                               const ScoreAt& score_at) const {
    const LaneKey* own_keys = keys_of(group);
    double* own_scores = scores_of(group);
    const LaneKey ranks = ~payload_mask();
    Doubles<Isa> top = Doubles<Isa>{} - kInfinity;
    for (std::size_t at = first_cut + lane; at < end_cut; at += kGroupLanes) {
      Doubles<Isa> score;
      score_at(at, score);
      refuse_where_alike(isa, own_keys + at, own_keys + at + kGroupLanes, ranks, score);
      store_lanes(own_scores + at, score);
      top = score > top ? score : top;
    }
    store_lanes(best_scores + (group * kGroupLanes) + lane, top);
  }
};

class LaneKernel {
 public:
  static constexpr std::size_t kMostRows = 512;

  virtual ~LaneKernel() = default;

  /// The rows of the largest node that is searched faster by lanes.
  [[nodiscard]] virtual std::size_t most_rows() const = 0;

  /// Starts on some nodes, and writes their scales. All that follows is about them. Those that are
  /// smaller than the first are padded with weightless copies of a row.
  virtual Payloads load(std::span<const OpenNode> nodes, NodeScale* scales) = 0;

  /// Records the lanes' scores. NaN counts as +inf.
  virtual void score_lanes(const SortedLanes& lanes) = 0;

 protected:
  /// Each row's position in its node.
  static Payloads positions() {
    static constexpr auto kPositions = [] {
      std::array<LaneKey, kMostRows> all{};
      for (LaneKey i = 0; i < kMostRows; ++i) all[i] = i;
      return all;
    }();
    return {kPositions.data(), 0};
  }

  /// With those payloads, where each place of a group finds its row's `width` terms.
  template <class Isa>
  HORNBEAM_FLATTEN static void find_terms(const SortedLanes& lanes, std::size_t group,
                                          std::uint32_t width, std::uint32_t* offsets) {
    for (std::size_t lane = 0; lane < lanes.lanes_in(group); lane += kLanesOf<LaneKey, Isa>) {
      Words<Isa> first_row;
      load_lanes(first_row, lanes.nodes + (group * kGroupLanes) + lane);
      first_row *= static_cast<std::uint32_t>(lanes.n_rows);
      for (std::size_t at = lane; at < lanes.n_rows * kGroupLanes; at += kGroupLanes) {
        Words<Isa> key;
        load_lanes(key, lanes.keys_of(group) + at);
        store_lanes(offsets + at, ((key & lanes.payload_mask()) + first_row) * width);
      }
    }
  }
};

}  // namespace hornbeam::detail
