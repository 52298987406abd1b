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

/// Grows each tile from its top by the split that most training rows passed, so that a usual walk
/// meets few. Tiles lie breadth first, which keeps the busiest together.
template <class Input>
class TileCutter {
 public:
  /// `n_rows` has the rows of each split.
  TileCutter(std::span<const Split> splits, std::span<const std::uint32_t> n_rows)
      : splits_(splits), n_rows_(n_rows), places_(splits.size()) {
    ordered_.reserve(splits.size());
    words_.resize(1 + (4 * splits.size()) + kMostWords);
    waiting_.resize(splits.size() + 1);
    for (std::size_t next = 0; next < n_waiting_; ++next) add_tile(waiting_[next]);
    for (Split& split : ordered_) {
      for (Link& child : split.children) {
        const Link place = places_[static_cast<std::size_t>(std::max(child, 0))];
        child = is_leaf(child) ? child : place;
      }
    }
  }

  /// The tiles, and the splits in the order that they refer to.
  std::pair<Tiles, std::vector<Split>> finish() && {
    // The last tile's thresholds are read as a whole vector.
    return {{{words_.data(), words_.data() + n_words_ + Layout::kLanes}, words_.front()},
            std::move(ordered_)};
  }

 private:
  using Layout = TileLayout<Input>;
  static constexpr std::size_t kLanes = Layout::kLanes;
  static constexpr std::size_t kMostWords = Layout::kThresholds + (3 * kLanes) + 1;

  /// A split that starts a tile, and the word that is to hold that tile's place.
  struct Waiting {
    Link split = 0;
    std::uint32_t exit_word = 0;
  };

  /// The exits of a growing tile, in the order of their making. Taking in the split at one exit
  /// leaves its left child there, and makes a new exit for the right.
  struct Frontier {
    std::array<Link, kLanes + 1> links{};
    std::array<std::uint32_t, kLanes + 1> bids{};  ///< Rows above the exit's number; 0 at a leaf.
    std::array<std::uint8_t, kLanes + 1> left_lanes{};
    std::array<std::uint8_t, kLanes + 1> next_right{};
  };

  void open(Frontier& frontier, std::uint32_t exit, Link link) const {
    const std::uint32_t n_rows = n_rows_[static_cast<std::size_t>(std::max(link, 0))];
    const std::uint32_t bid = ((std::min(n_rows, 1U << 27) + 1) << 4) | exit;
    frontier.links[exit] = link;
    frontier.bids[exit] = bid & ~static_cast<std::uint32_t>(link >> 31);
  }

  /// Appends the tile's splits to `ordered_`, and returns their count.
  std::uint32_t choose_splits(Link top, Frontier& frontier) {
    open(frontier, 0, top);
    std::uint32_t lane = 0;
    for (std::uint32_t best = frontier.bids[0]; best != 0 && lane < kLanes; ++lane) {
      const std::uint32_t exit = best & 15;
      const auto at = static_cast<std::size_t>(frontier.links[exit]);
      places_[at] = static_cast<Link>(ordered_.size());
      ordered_.push_back(splits_[at]);

      const auto added = static_cast<std::uint8_t>(lane + 1);
      frontier.left_lanes[added] = frontier.left_lanes[exit];
      frontier.left_lanes[exit] |= static_cast<std::uint8_t>(1U << lane);
      frontier.next_right[added] = std::exchange(frontier.next_right[exit], added);
      open(frontier, exit, splits_[at].children[0]);
      open(frontier, added, splits_[at].children[1]);
      best = 0;
      for (const std::uint32_t bid : frontier.bids) best = std::max(best, bid);
    }
    return lane;
  }

  void add_tile(Waiting top) {
    if (words_.size() < n_words_ + kMostWords) words_.resize((2 * n_words_) + kMostWords);
    const std::size_t first_split = ordered_.size();
    Frontier frontier;
    const std::uint32_t size = choose_splits(top.split, frontier);
    const std::uint32_t place = n_words_ + size + 1;
    std::int32_t* tile = &words_[place];
    words_[top.exit_word] = static_cast<Link>(place);
    n_words_ = place + static_cast<std::uint32_t>(Layout::kThresholds) + size;

    std::array<std::uint8_t, kLanes + 1> left_lanes{};
    std::array<Input, kLanes> inputs{};
    for (std::uint32_t i = 0, exit = 0;; ++i, exit = frontier.next_right[exit]) {
      left_lanes[i] = frontier.left_lanes[exit];
      words_[place - 1 - i] = frontier.links[exit];
      waiting_[n_waiting_] = {frontier.links[exit], place - 1 - i};
      n_waiting_ += is_leaf(frontier.links[exit]) ? 0 : 1;
      if (i == size) break;
      const Split& split = ordered_[first_split + i];
      inputs[i] =
          static_cast<Input>(split.input() | (split.missing_left() ? 0U : Layout::kMissingRight));
      tile[Layout::kThresholds + i] = std::bit_cast<std::int32_t>(round_down(split.threshold()));
    }
    std::memcpy(tile, left_lanes.data(), kLanes);
    std::memcpy(tile + Layout::kInputs, inputs.data(), sizeof inputs);
    tile[Layout::kFirstSplit] = static_cast<std::int32_t>(first_split);
  }

  std::span<const Split> splits_;
  std::span<const std::uint32_t> n_rows_;
  std::vector<Link> places_;  ///< Of each given split among the ordered ones.
  std::vector<Split> ordered_;
  std::vector<std::int32_t> words_;  ///< The first is the root's place.
  std::uint32_t n_words_ = 1;
  std::vector<Waiting> waiting_;
  std::size_t n_waiting_ = 1;
};

}  // namespace hornbeam::detail
