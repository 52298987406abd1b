// The vector operations that C++ operators cannot state, for each instruction set.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "hornbeam/detail/support/lanes.hpp"

#ifdef HORNBEAM_X86_DISPATCH
#include <immintrin.h>
#endif

namespace hornbeam::detail {

template <class Isa>
using Ints = Lanes<std::int32_t, Isa>;

/// The words that `look_up` picks from. They fit one or two registers.
inline constexpr std::size_t kWordsLookedUp = 16;

/// Writes the values whose lane of `keep` is negative side by side, and returns their count.
/// A whole vector may be written.
inline std::size_t store_kept(Baseline /*isa*/, std::uint32_t* to, const Ints<Baseline>& values,
                              const Ints<Baseline>& keep) {
  std::size_t size = 0;
  for (int lane = 0; lane < 4; ++lane) {
    to[size] = static_cast<std::uint32_t>(values[lane]);
    size += static_cast<std::uint32_t>(keep[lane]) >> 31;
  }
  return size;
}

/// Replaces each lane by the word that it is the index of, modulo 16.
inline void look_up(Baseline /*isa*/, const std::uint32_t* words, Ints<Baseline>& lanes) {
  for (int lane = 0; lane < 4; ++lane) {
    lanes[lane] = static_cast<std::int32_t>(words[static_cast<std::size_t>(lanes[lane] & 15)]);
  }
}

/// As the index of a byte to pick, or with more bits set: none, which gives 0.
inline constexpr std::uint8_t kNoByte = 0x90;

#ifdef HORNBEAM_X86_DISPATCH
// NOLINTBEGIN(portability-simd-intrinsics)

/// For each byte, the numbers of its set bits, one to a byte.
inline constexpr auto kSetBits = [] {
  std::array<std::uint64_t, 256> numbers{};
  for (unsigned mask = 0; mask < 256; ++mask) {
    for (unsigned bit = 8; bit-- > 0;) {
      if ((mask >> bit) % 2 == 1) numbers[mask] = (numbers[mask] << 8) | bit;
    }
  }
  return numbers;
}();

[[HORNBEAM_AVX2]] inline std::size_t store_kept(Avx2 /*isa*/, std::uint32_t* to,
                                                const Ints<Avx2>& values, const Ints<Avx2>& keep) {
  const auto mask = static_cast<unsigned>(_mm256_movemask_ps(reinterpret_cast<__m256>(keep)));
  const __m256i order =
      _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<std::int64_t>(kSetBits[mask])));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_permutevar8x32_epi32(reinterpret_cast<__m256i>(values), order));
  return static_cast<std::size_t>(std::popcount(mask));
}

[[HORNBEAM_AVX2]] inline void look_up(Avx2 /*isa*/, const std::uint32_t* words, Ints<Avx2>& lanes) {
  const auto* halves = reinterpret_cast<const __m256i*>(words);
  const auto index = reinterpret_cast<__m256i>(lanes);
  const __m256i low = _mm256_permutevar8x32_epi32(_mm256_loadu_si256(halves), index);
  const __m256i high = _mm256_permutevar8x32_epi32(_mm256_loadu_si256(halves + 1), index);
  lanes = (lanes & 8) == 0 ? reinterpret_cast<Ints<Avx2>>(low) : reinterpret_cast<Ints<Avx2>>(high);
}

/// Replaces each byte of the lanes by that one of 32 `bytes` which it is the index of.
[[HORNBEAM_AVX2]] inline void pick_bytes(Avx2 /*isa*/, const std::byte* bytes, Ints<Avx2>& lanes) {
  // A shuffle picks from 16 bytes, and gives 0 where the index has its high bit set.
  const auto* halves = reinterpret_cast<const __m128i*>(bytes);
  const auto index = reinterpret_cast<__m256i>(lanes);
  const __m256i low = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(halves)),
                                          _mm256_adds_epu8(index, _mm256_set1_epi8(0x70)));
  const __m256i high = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(halves + 1)),
                                           _mm256_sub_epi8(index, _mm256_set1_epi8(16)));
  lanes = reinterpret_cast<Ints<Avx2>>(low | high);
}

[[HORNBEAM_AVX512]] inline std::size_t store_kept(Avx512 /*isa*/, std::uint32_t* to,
                                                  const Ints<Avx512>& values,
                                                  const Ints<Avx512>& keep) {
  const __mmask16 mask = _mm512_movepi32_mask(reinterpret_cast<__m512i>(keep));
  _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(mask, reinterpret_cast<__m512i>(values)));
  return static_cast<std::size_t>(std::popcount(unsigned{mask}));
}

[[HORNBEAM_AVX512]] inline void look_up(Avx512 /*isa*/, const std::uint32_t* words,
                                        Ints<Avx512>& lanes) {
  lanes = reinterpret_cast<Ints<Avx512>>(_mm512_maskz_permutexvar_epi32(
      0xffff, reinterpret_cast<__m512i>(lanes), _mm512_loadu_si512(words)));
}

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace hornbeam::detail
