// Finds the rows that fell into a few bins of a histogram.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "hornbeam/splitters/scans/node_ranks.hpp"
#include "hornbeam/support/cpu.hpp"
#include "hornbeam/support/key_sort.hpp"
#include "hornbeam/support/scratch.hpp"

#ifdef HORNBEAM_X86_DISPATCH
#include <immintrin.h>
#endif

namespace hornbeam {

/// A set of bins, small enough for vector registers to look many rows up in it at once.
class MarkedBins {
 public:
  static constexpr std::size_t kMostBins = 512;

  void clear() { words_.fill(0); }
  void add(std::uint32_t bin) { words_[bin / 32] |= 1U << (bin % 32); }
  [[nodiscard]] bool has(std::uint32_t bin) const {
    return ((words_[bin / 32] >> (bin % 32)) & 1) != 0;
  }

  /// The keys of the rows in marked bins, by ascending position.
  std::span<SortKey> collect(const NodeRanks& node, unsigned shift) {
    const std::span<const Rank> ranks = node.all();
    std::uint32_t* positions = positions_.take(ranks.size() + NodeRanks::kPadding);
    std::size_t size = vectorized([=, this, lowest = node.lowest()](auto isa) {
      return find(isa, ranks, lowest, shift, positions);
    });
    while (size > 0 && positions[size - 1] >= ranks.size())
      --size;  // Vectors run into the padding.
    const std::span<SortKey> keys(keys_.take(size), size);
    for (std::size_t i = 0; i < size; ++i) keys[i] = make_key(ranks[positions[i]], positions[i]);
    return keys;
  }

 private:
  std::size_t find(Baseline /*isa*/, std::span<const Rank> ranks, Rank lowest, unsigned shift,
                   std::uint32_t* positions) const {
    std::size_t size = 0;
    for (std::uint32_t i = 0; i < ranks.size(); ++i) {
      positions[size] = i;
      size += has((ranks[i] - lowest) >> shift) ? 1 : 0;
    }
    return size;
  }

#ifdef HORNBEAM_X86_DISPATCH
  // NOLINTBEGIN(portability-simd-intrinsics)
  [[HORNBEAM_AVX2]] std::size_t find(Avx2 /*isa*/, std::span<const Rank> ranks, Rank lowest,
                                     unsigned shift, std::uint32_t* positions) const {
    using Words = Lanes<std::uint32_t, Avx2>;
    __m256i low_words;
    __m256i high_words;
    load_lanes(low_words, words_.data());
    load_lanes(high_words, words_.data() + 8);
    std::size_t size = 0;
    for (std::uint32_t first = 0; first < ranks.size(); first += 8) {
      Words bins;
      load_lanes(bins, ranks.data() + first);
      bins = (bins - lowest) >> shift;
      const auto index = reinterpret_cast<__m256i>(bins >> 5);
      const Words words =
          bins < 256 ? reinterpret_cast<Words>(_mm256_permutevar8x32_epi32(low_words, index))
                     : reinterpret_cast<Words>(_mm256_permutevar8x32_epi32(high_words, index));
      const auto hits = _mm256_movemask_ps(reinterpret_cast<__m256>(words << (31 - (bins & 31))));
      store_lanes(positions + size, set_lanes(static_cast<unsigned>(hits)) + first);
      size += static_cast<std::size_t>(std::popcount(static_cast<unsigned>(hits)));
    }
    return size;
  }

  /// The numbers of the set bits, in the lowest lanes.
  [[HORNBEAM_AVX2]] static Lanes<std::uint32_t, Avx2> set_lanes(unsigned bits) {
    static constexpr auto kNumbers = [] {
      std::array<std::uint64_t, 256> numbers{};
      for (unsigned mask = 0; mask < 256; ++mask) {
        for (unsigned bit = 8; bit-- > 0;) {
          if ((mask >> bit) % 2 == 1) numbers[mask] = (numbers[mask] << 8) | bit;
        }
      }
      return numbers;
    }();
    return reinterpret_cast<Lanes<std::uint32_t, Avx2>>(
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<std::int64_t>(kNumbers[bits]))));
  }

  [[HORNBEAM_AVX512]] std::size_t find(Avx512 /*isa*/, std::span<const Rank> ranks, Rank lowest,
                                       unsigned shift, std::uint32_t* positions) const {
    using Words = Lanes<std::uint32_t, Avx512>;
    const __m512i words = _mm512_loadu_si512(words_.data());
    Words numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    std::size_t size = 0;
    for (std::size_t first = 0; first < ranks.size(); first += 16, numbers += 16) {
      Words bins;
      load_lanes(bins, ranks.data() + first);
      bins = (bins - lowest) >> shift;
      const auto own = reinterpret_cast<Words>(
          _mm512_maskz_permutexvar_epi32(0xffff, reinterpret_cast<__m512i>(bins >> 5), words));
      const __mmask16 hits =
          _mm512_movepi32_mask(reinterpret_cast<__m512i>(own << (31 - (bins & 31))));
      _mm512_storeu_si512(positions + size,
                          _mm512_maskz_compress_epi32(hits, reinterpret_cast<__m512i>(numbers)));
      size += static_cast<std::size_t>(std::popcount(hits));
    }
    return size;
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif

  std::array<std::uint32_t, kMostBins / 32> words_{};
  Scratch<std::uint32_t> positions_;
  Scratch<SortKey> keys_;
};

}  // namespace hornbeam
