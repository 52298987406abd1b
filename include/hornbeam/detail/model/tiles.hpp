// A tree cut into pieces of up to eight splits, which one vector comparison answers together.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/split.hpp"

namespace hornbeam::detail {

/// The largest float up to a number. A float is above either exactly if it is above the other.
inline float round_down(double number) {
  const auto nearest = static_cast<float>(number);
  const auto bits = std::bit_cast<std::int32_t>(nearest);
  const std::int32_t step = bits < 0 ? 1 : -1;
  return std::bit_cast<float>(bits + (nearest > number ? step : 0));
}

/// A tile of k splits, in words of four bytes around its place. Split j of a tile has lane j.
///
///     k + 1 exits, as Links, from the rightmost down to the leftmost, just before the place
///     8 bytes: for each exit but the ninth, the lanes that must go left to reach it
///     8 inputs of type `Input`, whose top bit sends missing values right
///     the index of its first Split, after which come those of the other lanes
///     k thresholds, rounded down to floats
///
/// A row leaves by the leftmost exit that none of its answers rules out.
template <class Input>
struct TileLayout {
  static constexpr std::size_t kLanes = 8;
  static constexpr std::size_t kInputs = 2;
  static constexpr std::size_t kFirstSplit = kInputs + (kLanes * sizeof(Input) / 4);
  static constexpr std::size_t kThresholds = kFirstSplit + 1;
  static constexpr Input kMissingRight = Input{1} << ((8 * sizeof(Input)) - 1);
};

/// So many inputs fit four vectors, from which a tile picks its own without touching memory.
inline constexpr std::size_t kMostNarrowInputs = 32;
inline constexpr std::size_t kMostTiledInputs = std::size_t{1} << 15;

struct Tiles {
  std::vector<std::int32_t> words;
  Link root = link_to_leaf(0);
};

/// Cuts a tree in one pass from the root down. A split shares the lanes that are left in its tile
/// between its children by their training rows, so that a usual walk meets few tiles.
template <class Input>
class TileCutter {
 public:
  /// `splits` are in preorder, and there is at least one.
  TileCutter(std::span<const Split> splits, const ByLink<SubtreeSize>& sizes)
      : sizes_(&sizes), seats_(splits.size()), ordered_(splits.begin(), splits.end()) {
    // A tile with empty lanes is a whole subtree, and a full one has nine children at most.
    const std::size_t most_tiles = 1 + (9 * splits.size() / 16);
    words_.resize((2 * splits.size()) + (most_tiles * (1 + Layout::kThresholds)) + kLanes);
    start_tile(0);
    for (std::size_t at = 0; at < splits.size(); ++at) add(splits[at], seats_[at]);
  }

  /// The tiles, and the splits in the order that they refer to.
  std::pair<Tiles, std::vector<Split>> finish() && {
    // The last tile's thresholds are read as a whole vector.
    Tiles tiles{{words_.data(), words_.data() + n_words_ + kLanes},
                static_cast<Link>(seats_[0].tile)};
    return {std::move(tiles), std::move(ordered_)};
  }

 private:
  using Layout = TileLayout<Input>;
  static constexpr std::uint32_t kLanes = Layout::kLanes;

  /// Where a split goes, and what the part of its subtree that shares its tile gets there.
  struct Seat {
    std::uint32_t tile;
    std::uint32_t first_split;  ///< Of the tile.
    std::uint32_t lane;
    std::uint32_t n_lanes;
    std::uint32_t first_exit;
    std::uint32_t left_lanes;  ///< Those that lead to it by going left.
  };

  const Seat& start_tile(Link top) {
    const std::uint32_t size = std::min((*sizes_)[top].n_splits, kLanes);
    Seat& seat =
        seats_[static_cast<std::size_t>(top)] = {n_words_ + size + 1, n_ordered_, 0, size, 0, 0};
    n_words_ = seat.tile + std::uint32_t{Layout::kThresholds} + size;
    n_ordered_ += size;
    words_[seat.tile + Layout::kFirstSplit] = static_cast<std::int32_t>(seat.first_split);
    return seat;
  }

  static std::uint32_t lanes_for_left(std::uint32_t n_lanes, SubtreeSize left, SubtreeSize right) {
    // Each of the n_lanes + 1 counts gets an equal range of shares, so a rare side gets no lane.
    const std::uint64_t wanted = std::uint64_t{left.n_rows} * (n_lanes + 1) /
                                 (std::uint64_t{left.n_rows} + right.n_rows + 1);
    return std::clamp(static_cast<std::uint32_t>(wanted),
                      n_lanes - std::min(n_lanes, right.n_splits),
                      std::min(n_lanes, left.n_splits));
  }

  void add(const Split& split, const Seat& seat) {
    std::int32_t* tile = &words_[seat.tile];
    const auto input =
        static_cast<Input>(split.input() | (split.missing_left() ? 0U : Layout::kMissingRight));
    std::memcpy(reinterpret_cast<std::byte*>(tile + Layout::kInputs) + (seat.lane * sizeof input),
                &input, sizeof input);
    tile[Layout::kThresholds + seat.lane] =
        std::bit_cast<std::int32_t>(round_down(split.threshold()));

    const auto [left, right] = split.children;
    const std::uint32_t n_left =
        lanes_for_left(seat.n_lanes - 1, (*sizes_)[left], (*sizes_)[right]);
    Split& ordered = ordered_[seat.first_split + seat.lane] = split;
    ordered.children[0] = seat_child(left, {seat.tile, seat.first_split, seat.lane + 1, n_left,
                                            seat.first_exit, seat.left_lanes | (1U << seat.lane)});
    ordered.children[1] = seat_child(
        right, {seat.tile, seat.first_split, seat.lane + 1 + n_left, seat.n_lanes - 1 - n_left,
                seat.first_exit + 1 + n_left, seat.left_lanes});
  }

  /// A child without a lane is an exit. Returns its Link among the ordered splits.
  [[gnu::always_inline]] Link seat_child(Link child, const Seat& seat) {
    if (seat.n_lanes > 0) {
      seats_[static_cast<std::size_t>(child)] = seat;
      return static_cast<Link>(seat.first_split + seat.lane);
    }
    // The ninth exit needs no lane to go left, and has no byte.
    reinterpret_cast<std::uint8_t*>(&words_[seat.tile])[seat.first_exit % kLanes] |=
        static_cast<std::uint8_t>(seat.left_lanes);
    Link& exit = words_[seat.tile - 1 - seat.first_exit];
    if (is_leaf(child)) return exit = child;
    const Seat& top = start_tile(child);
    exit = static_cast<Link>(top.tile);
    return static_cast<Link>(top.first_split);
  }

  const ByLink<SubtreeSize>* sizes_;
  std::vector<Seat> seats_;  ///< By given split.
  std::vector<Split> ordered_;
  std::vector<std::int32_t> words_;
  std::uint32_t n_ordered_ = 0;
  std::uint32_t n_words_ = 0;
};

}  // namespace hornbeam::detail
