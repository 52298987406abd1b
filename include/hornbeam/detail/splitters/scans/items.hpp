// The things that a scan lines up and cuts: single rows, or bins of rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/ranks/ranker.hpp"
#include "hornbeam/detail/support/key_sort.hpp"

namespace hornbeam::detail {

/// Rows by ascending rank. A key is a rank above a position in the node, and every `Stride`th
/// belongs to this feature.
template <class Key, unsigned PositionBits, std::size_t Stride>
struct SortedKeys {
  static constexpr bool kRanksDiffer = false;

  const Key* keys;
  std::size_t size;

  [[nodiscard]] Rank rank(std::size_t item) const {
    return static_cast<Rank>(keys[item * Stride] >> PositionBits);
  }

  /// Where the item's terms are.
  [[nodiscard]] std::uint32_t index(std::size_t item) const {
    return static_cast<std::uint32_t>(keys[item * Stride] & ((Key{1} << PositionBits) - 1));
  }

  /// How many items, from either end, hold at least `n_rows`.
  [[nodiscard]] static std::size_t first_holding(std::size_t n_rows) { return n_rows; }
  [[nodiscard]] static std::size_t last_holding(std::size_t n_rows) { return n_rows; }
};

using SortedRows = SortedKeys<SortKey, 32, 1>;

struct Bin {
  Rank rank;  ///< The highest that it takes.
  std::uint32_t index;
  std::uint32_t n_rows;
};

/// Bins that are not empty, by ascending rank. It has the interface of SortedKeys.
struct SortedBins {
  static constexpr bool kRanksDiffer = true;

  const Bin* bins;
  std::size_t size;

  [[nodiscard]] Rank rank(std::size_t item) const { return bins[item].rank; }
  [[nodiscard]] std::uint32_t index(std::size_t item) const { return bins[item].index; }

  [[nodiscard]] std::size_t first_holding(std::size_t n_rows) const {
    std::size_t n_items = 0;
    for (std::size_t held = 0; held < n_rows && n_items < size; ++n_items) {
      held += bins[n_items].n_rows;
    }
    return n_items;
  }

  [[nodiscard]] std::size_t last_holding(std::size_t n_rows) const {
    std::size_t n_items = 0;
    for (std::size_t held = 0; held < n_rows && n_items < size; ++n_items) {
      held += bins[size - 1 - n_items].n_rows;
    }
    return n_items;
  }
};

}  // namespace hornbeam::detail
