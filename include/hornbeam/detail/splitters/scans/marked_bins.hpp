// Finds the rows that fell into a few bins of a histogram.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hornbeam/detail/splitters/scans/node_ranks.hpp"
#include "hornbeam/detail/support/key_sort.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"
#include "hornbeam/detail/support/scratch.hpp"

namespace hornbeam::detail {

/// A set of bins.
class MarkedBins {
 public:
  /// Vector registers hold a set of so many, and look many rows up in it at once.
  static constexpr std::size_t kFewBins = 32 * kWordsLookedUp;

  void clear(std::size_t n_bins) { words_.assign((std::max(n_bins, kFewBins) + 31) / 32, 0); }
  void add(std::uint32_t bin) { words_[bin / 32] |= 1U << (bin % 32); }

  /// The keys of the rows in marked bins, by ascending position.
  std::span<SortKey> collect(const NodeRanks& node, unsigned shift) {
    const std::span<const Rank> ranks = node.all();
    std::uint32_t* positions = positions_.take(ranks.size() + kMostLanes);
    const std::size_t size = 32 * words_.size() == kFewBins ? find_by_lanes(node, shift, positions)
                                                            : find_singly(node, shift, positions);
    const std::span<SortKey> keys(keys_.take(size), size);
    for (std::size_t i = 0; i < size; ++i) keys[i] = make_key(ranks[positions[i]], positions[i]);
    return keys;
  }

 private:
  std::size_t find_singly(const NodeRanks& node, unsigned shift, std::uint32_t* positions) const {
    const std::uint32_t* words = words_.data();
    const Rank lowest = node.lowest();
    std::size_t n_found = 0;
    std::uint32_t position = 0;
    for (const Rank rank : node.all()) {
      const Rank bin = (rank - lowest) >> shift;
      positions[n_found] = position++;
      n_found += (words[bin / 32] >> (bin % 32)) & 1;
    }
    return n_found;
  }

  std::size_t find_by_lanes(const NodeRanks& node, unsigned shift, std::uint32_t* positions) const {
    const Rank lowest = node.lowest();
    return vectorized([=, ranks = node.all(), words = words_.data()]<class Isa>(Isa isa) {
      std::size_t n_found = 0;
      for_each_lanes<std::int32_t, Isa>(ranks.size(), [&](std::size_t first, const auto& position) {
        Lanes<Rank, Isa> some;
        load_lanes(some, ranks.data() + first);
        const auto bins = reinterpret_cast<Ints<Isa>>((some - lowest) >> shift);
        Ints<Isa> word = bins >> 5;
        look_up(isa, words, word);
        const Ints<Isa> is_marked = -((word >> (bins & 31)) & 1);
        const Ints<Isa> keep = position < static_cast<std::int32_t>(ranks.size()) ? is_marked : 0;
        n_found += store_kept(isa, positions + n_found, position, keep);
      });
      return n_found;
    });
  }

  std::vector<std::uint32_t> words_;
  Scratch<std::uint32_t> positions_;
  Scratch<SortKey> keys_;
};

}  // namespace hornbeam::detail
