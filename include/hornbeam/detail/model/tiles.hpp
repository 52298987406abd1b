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
#include "hornbeam/detail/support/round_down.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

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
  /// `splits` are in preorder, and there is at least one. `rows_before` counts the rows to the left
  /// of each leaf, and then all.
  TileCutter(std::span<const Split> splits, std::span<const std::uint32_t> rows_before)
      : splits_(splits), rows_before_(rows_before), ordered_(splits.size()) {
    // A tile with empty lanes is a whole subtree, and a full one has nine children at most.
    const std::size_t most_tiles = 1 + (9 * splits.size() / 16);
    words_.resize(1 + (2 * splits.size()) + (most_tiles * (1 + Layout::kThresholds)) + kLanes);
  }

  /// The tiles, and the splits in the order that they refer to.
  [[gnu::flatten]] std::pair<Tiles, std::vector<Split>> cut() && {
    Link root = 0;
    Scratch<Subtree> waiting;
    *waiting.take(256) = {&root, 0, static_cast<std::uint32_t>(splits_.size()), 0, 1, 0, 0, 0, 0};
    // Alone, each split would wait for its parent. Many at once would scatter a subtree.
    std::array<Subtree, 4> batch{};
    for (std::size_t n_waiting = 1; n_waiting > 0;) {
      const std::size_t size = std::min(n_waiting, batch.size());
      Subtree* next = waiting.extend(n_waiting, n_waiting + batch.size()) + n_waiting - size;
      std::memcpy(batch.data(), next, sizeof batch);
      for (const Subtree& subtree : std::span(batch).first(size)) add(subtree, next);
      n_waiting = static_cast<std::size_t>(next - waiting.data());
    }
    // The last tile's thresholds are read as a whole vector.
    Tiles tiles{{words_.data(), words_.data() + n_words_ + kLanes}, words_[0]};
    return {std::move(tiles), std::move(ordered_)};
  }

 private:
  using Layout = TileLayout<Input>;
  static constexpr std::uint32_t kLanes = Layout::kLanes;

  /// One that is yet to be cut, and what it gets in its parent's tile. Without lanes it starts a
  /// tile of its own.
  struct Subtree {
    Link* link;  ///< Its parent's, among the ordered splits.
    Link top;
    std::uint32_t n_splits;
    LeafIndex first_leaf;
    std::uint32_t tile;
    std::uint32_t lane;
    std::uint32_t n_lanes;
    std::uint32_t first_exit;
    std::uint32_t left_lanes;  ///< Those that lead to it by going left.
  };

  /// Nothing here branches, since the shape of a tree cannot be foreseen.
  void add(const Subtree& subtree, Subtree*& next) {
    const std::uint32_t if_new = 0 - static_cast<std::uint32_t>(subtree.n_lanes == 0);
    const std::uint32_t size = std::min(subtree.n_splits, kLanes) & if_new;
    const std::uint32_t place = (subtree.tile & ~if_new) | ((n_words_ + size + 1) & if_new);
    const std::uint32_t lane = subtree.lane & ~if_new;
    std::int32_t* tile = &words_[place];
    words_[subtree.tile - 1 - subtree.first_exit] = static_cast<Link>(place);
    tile[Layout::kFirstSplit] |= static_cast<Link>(n_ordered_ & if_new);
    *subtree.link = tile[Layout::kFirstSplit] + static_cast<Link>(lane);
    n_words_ += (2 * size) + ((1 + std::uint32_t{Layout::kThresholds}) & if_new);
    n_ordered_ += size;

    const Split& split = splits_[static_cast<std::size_t>(subtree.top)];
    Link* links = (ordered_[static_cast<std::size_t>(*subtree.link)] = split).children.data();
    const auto input =
        static_cast<Input>(split.input() | (split.missing_left() ? 0U : Layout::kMissingRight));
    std::memcpy(reinterpret_cast<std::byte*>(tile + Layout::kInputs) + (lane * sizeof input),
                &input, sizeof input);
    tile[Layout::kThresholds + lane] = std::bit_cast<std::int32_t>(round_down(split.threshold()));

    // As unsigned, the link to a leaf is farther than any split.
    const auto to_right = static_cast<std::uint32_t>(split.children[1] - subtree.top);
    const std::uint32_t n_left = std::min(subtree.n_splits, to_right) - 1;
    const std::uint32_t n_right = subtree.n_splits - 1 - n_left;
    const std::uint32_t n_lanes = subtree.n_lanes + size - 1;
    const std::uint32_t taken = lanes_for_left(n_lanes, subtree.first_leaf, n_left, n_right);
    // Each child counts as an exit until a split below it says otherwise. The ninth has no byte:
    // it writes that of the eighth, whose turn comes later.
    const auto add_child = [&](std::uint32_t side, std::uint32_t n_below, std::uint32_t share) {
      const Link child = split.children[side];
      const LeafIndex leaf = subtree.first_leaf + (side * (1 + n_left));
      const std::uint32_t exit = (subtree.first_exit & ~if_new) + (side * (1 + taken));
      const std::uint32_t lefts = (subtree.left_lanes & ~if_new) | ((1 - side) << lane);
      *(tile - 1 - exit) = child;
      reinterpret_cast<std::uint8_t*>(tile)[std::min(exit, 7U)] = static_cast<std::uint8_t>(lefts);
      *next = {links + side, child, n_below, leaf, place, lane + 1 + (side * taken),
               share,        exit,  lefts};
      next += n_below > 0 ? 1 : 0;
    };
    add_child(1, n_right, n_lanes - taken);
    add_child(0, n_left, taken);
  }

  [[nodiscard]] std::uint32_t lanes_for_left(std::int64_t n_lanes, LeafIndex first_leaf,
                                             std::int64_t n_left, std::int64_t n_right) const {
    const std::uint32_t* before = &rows_before_[first_leaf];
    const std::int64_t left_rows = before[n_left + 1] - *before;
    const std::int64_t rows = before[n_left + n_right + 2] - *before;
    // Each of the n_lanes + 1 counts gets an equal range of shares, so a rare side gets no lane.
    const std::int64_t wanted = std::min(left_rows * (n_lanes + 1) / (rows + 1), n_lanes);
    return static_cast<std::uint32_t>(std::max(std::min(wanted, n_left), n_lanes - n_right));
  }

  std::span<const Split> splits_;
  std::span<const std::uint32_t> rows_before_;
  std::vector<Split> ordered_;
  std::vector<std::int32_t> words_;  ///< The first is the link to the root's tile.
  std::uint32_t n_ordered_ = 0;
  std::uint32_t n_words_ = 1;
};

}  // namespace hornbeam::detail
