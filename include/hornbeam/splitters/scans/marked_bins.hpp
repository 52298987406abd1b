// Finds the rows that fell into a few bins of a histogram.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/splitters/scans/node_ranks.hpp"
#include "hornbeam/support/key_sort.hpp"
#include "hornbeam/support/lane_moves.hpp"
#include "hornbeam/support/scratch.hpp"

namespace hornbeam {

/// A set of bins, small enough for vector registers to look many rows up in it at once.
class MarkedBins {
 public:
  static constexpr std::size_t kMostBins = 8 * sizeof(BitSet);

  void clear() { words_.fill(0); }
  void add(std::uint32_t bin) { words_[bin / 32] |= 1U << (bin % 32); }

  /// The keys of the rows in marked bins, by ascending position.
  std::span<SortKey> collect(const NodeRanks& node, unsigned shift) {
    const std::span<const Rank> ranks = node.all();
    std::uint32_t* positions = positions_.take(ranks.size() + kMostLanes);
    const auto lowest = static_cast<std::int32_t>(node.lowest());
    const std::size_t size = vectorized([=, &words = words_]<class Isa>(Isa isa) {
      std::size_t n_found = 0;
      for_each_lanes<std::int32_t, Isa>(ranks.size(), [&](std::size_t first, const auto& position) {
        Ints<Isa> bins;
        load_lanes(bins, ranks.data() + first);
        bins = (bins - lowest) >> shift;
        Ints<Isa> word = bins >> 5;
        look_up(isa, words, word);
        const Ints<Isa> is_marked = -((word >> (bins & 31)) & 1);
        const Ints<Isa> keep = position < static_cast<std::int32_t>(ranks.size()) ? is_marked : 0;
        n_found += store_kept(isa, positions + n_found, position, keep);
      });
      return n_found;
    });
    const std::span<SortKey> keys(keys_.take(size), size);
    for (std::size_t i = 0; i < size; ++i) keys[i] = make_key(ranks[positions[i]], positions[i]);
    return keys;
  }

 private:
  BitSet words_{};
  Scratch<std::uint32_t> positions_;
  Scratch<SortKey> keys_;
};

}  // namespace hornbeam
