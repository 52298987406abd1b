// The operations of lane_moves.hpp with AVX2 and AVX-512.
//
// Many AVX-512 calls here have a full mask, as GCC 12 warns falsely of the plain ones.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "hornbeam/detail/support/lanes.hpp"

#ifdef HORNBEAM_X86_DISPATCH
#include <immintrin.h>

namespace hornbeam::detail {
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

[[HORNBEAM_AVX2]] inline std::size_t keep_lanes(Avx2 /*isa*/, Ints<Avx2>& values,
                                                const Ints<Avx2>& keep) {
  const auto mask = static_cast<unsigned>(_mm256_movemask_ps(reinterpret_cast<__m256>(keep)));
  const __m256i order =
      _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<std::int64_t>(kSetBits[mask])));
  values = reinterpret_cast<Ints<Avx2>>(
      _mm256_permutevar8x32_epi32(reinterpret_cast<__m256i>(values), order));
  return static_cast<std::size_t>(std::popcount(mask));
}

[[HORNBEAM_AVX2]] inline void permute_lanes(Avx2 /*isa*/, const Words<Avx2>& order,
                                            Words<Avx2>& words) {
  words = reinterpret_cast<Words<Avx2>>(_mm256_permutevar8x32_epi32(
      reinterpret_cast<__m256i>(words), reinterpret_cast<__m256i>(order)));
}

[[HORNBEAM_AVX2]] inline void load_first(Avx2 /*isa*/, const std::uint32_t* from, std::size_t size,
                                         Words<Avx2>& lanes) {
  const Ints<Avx2> is_wanted = Ints<Avx2>{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<std::int32_t>(size);
  lanes = reinterpret_cast<Words<Avx2>>(_mm256_maskload_epi32(
      reinterpret_cast<const int*>(from), reinterpret_cast<__m256i>(is_wanted)));
}

[[HORNBEAM_AVX2]] inline void store_first(Avx2 /*isa*/, std::uint32_t* to, std::size_t size,
                                          const Words<Avx2>& lanes) {
  const Ints<Avx2> is_wanted = Ints<Avx2>{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<std::int32_t>(size);
  _mm256_maskstore_epi32(reinterpret_cast<int*>(to), reinterpret_cast<__m256i>(is_wanted),
                         reinterpret_cast<__m256i>(lanes));
}

[[HORNBEAM_AVX2]] inline void load_as_doubles(Avx2 /*isa*/, const float* from,
                                              Doubles<Avx2>& lanes) {
  lanes = _mm256_cvtps_pd(_mm_loadu_ps(from));
}

[[HORNBEAM_AVX2]] inline std::uint32_t lanes_up_to(Avx2 /*isa*/, const Lanes<float, Avx2>& values,
                                                   const Lanes<float, Avx2>& limits) {
  return static_cast<std::uint32_t>(_mm256_movemask_ps(_mm256_cmp_ps(values, limits, _CMP_LE_OQ)));
}

[[HORNBEAM_AVX2]] inline std::uint32_t lanes_up_to(Avx2 /*isa*/, const Doubles<Avx2>& values,
                                                   const Doubles<Avx2>& limits) {
  return static_cast<std::uint32_t>(_mm256_movemask_pd(_mm256_cmp_pd(values, limits, _CMP_LE_OQ)));
}

[[HORNBEAM_AVX2]] inline void pick_bytes(Avx2 /*isa*/, const Window& window, Ints<Avx2>& lanes) {
  lanes = reinterpret_cast<Ints<Avx2>>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(reinterpret_cast<__m128i>(window)),
                          reinterpret_cast<__m256i>(lanes)));
}

[[HORNBEAM_AVX2]] inline void load_as_doubles(Avx2 /*isa*/, const std::int32_t* from,
                                              Doubles<Avx2>& lanes) {
  lanes = _mm256_cvtepi32_pd(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

[[HORNBEAM_AVX2]] inline void refuse_where_alike(Avx2 /*isa*/, const std::uint32_t* keys,
                                                 const std::uint32_t* others, std::uint32_t mask,
                                                 Doubles<Avx2>& scores) {
  Words<Baseline> some;
  Words<Baseline> more;
  load_lanes(some, keys);
  load_lanes(more, others);
  const __m256i are_alike =
      _mm256_cvtepi32_epi64(reinterpret_cast<__m128i>(((some ^ more) & mask) == 0));
  scores = _mm256_blendv_pd(scores, _mm256_set1_pd(-std::numeric_limits<double>::infinity()),
                            _mm256_castsi256_pd(are_alike));
}

// These use plain loads, as AMD's gather instructions are slower.
[[HORNBEAM_AVX2]] inline void gather_pairs(Avx2 /*isa*/, const double* numbers,
                                           const std::uint32_t* offsets, Doubles<Avx2>& first,
                                           Doubles<Avx2>& second) {
  const __m256d even = _mm256_loadu2_m128d(numbers + offsets[2], numbers + offsets[0]);
  const __m256d odd = _mm256_loadu2_m128d(numbers + offsets[3], numbers + offsets[1]);
  first = _mm256_unpacklo_pd(even, odd);
  second = _mm256_unpackhi_pd(even, odd);
}

[[HORNBEAM_AVX512]] inline std::size_t keep_lanes(Avx512 /*isa*/, Ints<Avx512>& values,
                                                  const Ints<Avx512>& keep) {
  const __mmask16 mask = _mm512_movepi32_mask(reinterpret_cast<__m512i>(keep));
  values = reinterpret_cast<Ints<Avx512>>(_mm512_mask_compress_epi32(
      reinterpret_cast<__m512i>(values), mask, reinterpret_cast<__m512i>(values)));
  return static_cast<std::size_t>(std::popcount(unsigned{mask}));
}

[[HORNBEAM_AVX512]] inline void permute_lanes(Avx512 /*isa*/, const Words<Avx512>& order,
                                              Words<Avx512>& words) {
  words = reinterpret_cast<Words<Avx512>>(_mm512_maskz_permutexvar_epi32(
      0xffff, reinterpret_cast<__m512i>(order), reinterpret_cast<__m512i>(words)));
}

[[HORNBEAM_AVX512]] inline void load_first(Avx512 /*isa*/, const std::uint32_t* from,
                                           std::size_t size, Words<Avx512>& lanes) {
  const auto is_wanted = static_cast<__mmask16>(
      _bzhi_u32(0xffff, static_cast<unsigned>(std::min<std::size_t>(size, 16))));
  lanes = reinterpret_cast<Words<Avx512>>(_mm512_maskz_loadu_epi32(is_wanted, from));
}

[[HORNBEAM_AVX512]] inline void store_first(Avx512 /*isa*/, std::uint32_t* to, std::size_t size,
                                            const Words<Avx512>& lanes) {
  const auto is_wanted = static_cast<__mmask16>(
      _bzhi_u32(0xffff, static_cast<unsigned>(std::min<std::size_t>(size, 16))));
  _mm512_mask_storeu_epi32(to, is_wanted, reinterpret_cast<__m512i>(lanes));
}

[[HORNBEAM_AVX512]] inline void load_as_doubles(Avx512 /*isa*/, const float* from,
                                                Doubles<Avx512>& lanes) {
  lanes = _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
}

[[HORNBEAM_AVX512]] inline std::uint32_t lanes_up_to(Avx512 /*isa*/,
                                                     const Lanes<float, Avx512>& values,
                                                     const Lanes<float, Avx512>& limits) {
  return _mm512_cmp_ps_mask(values, limits, _CMP_LE_OQ);
}

[[HORNBEAM_AVX512]] inline std::uint32_t lanes_up_to(Avx512 /*isa*/, const Doubles<Avx512>& values,
                                                     const Doubles<Avx512>& limits) {
  return _mm512_cmp_pd_mask(values, limits, _CMP_LE_OQ);
}

[[HORNBEAM_AVX512]] inline void add_where(Avx512 /*isa*/, std::uint32_t bits, double term,
                                          Doubles<Avx512>& sums) {
  sums = _mm512_mask_add_pd(sums, static_cast<__mmask8>(bits), sums, _mm512_set1_pd(term));
}

[[HORNBEAM_AVX512]] inline void store_where(Avx512 /*isa*/, std::uint32_t bits,
                                            const Doubles<Avx512>& lanes, double* to) {
  _mm512_storeu_pd(to, _mm512_mask_compress_pd(lanes, static_cast<__mmask8>(bits), lanes));
}

[[HORNBEAM_AVX512]] inline void load_where(Avx512 /*isa*/, std::uint32_t bits, const double* from,
                                           Doubles<Avx512>& lanes) {
  lanes = _mm512_loadu_pd(from);
  lanes = _mm512_mask_expand_pd(lanes, static_cast<__mmask8>(bits), lanes);
}

[[HORNBEAM_AVX512]] inline void pick_bytes(Avx512 /*isa*/, const Window& window,
                                           Ints<Avx512>& lanes) {
  lanes = reinterpret_cast<Ints<Avx512>>(
      _mm512_shuffle_epi8(_mm512_maskz_broadcast_i32x4(0xffff, reinterpret_cast<__m128i>(window)),
                          reinterpret_cast<__m512i>(lanes)));
}

[[HORNBEAM_AVX512]] inline void load_as_doubles(Avx512 /*isa*/, const std::int32_t* from,
                                                Doubles<Avx512>& lanes) {
  lanes =
      _mm512_maskz_cvtepi32_pd(0xff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}

[[HORNBEAM_AVX512]] inline void refuse_where_alike(Avx512 /*isa*/, const std::uint32_t* keys,
                                                   const std::uint32_t* others, std::uint32_t mask,
                                                   Doubles<Avx512>& scores) {
  Words<Avx2> some;
  Words<Avx2> more;
  load_lanes(some, keys);
  load_lanes(more, others);
  const __mmask8 are_alike = _mm256_testn_epi32_mask(reinterpret_cast<__m256i>(some ^ more),
                                                     _mm256_set1_epi32(static_cast<int>(mask)));
  scores = _mm512_mask_mov_pd(scores, are_alike,
                              _mm512_set1_pd(-std::numeric_limits<double>::infinity()));
}

[[HORNBEAM_AVX512]] inline void gather_quads(Avx512 /*isa*/, const double* numbers,
                                             const std::uint32_t* offsets,
                                             std::array<Doubles<Avx512>, 4>& lanes) {
  std::array<Doubles<Avx512>, 4> two;  // NOLINT(*-member-init)
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    const __m512d first =
        _mm512_maskz_broadcast_f64x4(0x0f, _mm256_loadu_pd(numbers + offsets[i + (i / 2 * 2)]));
    two[i] = _mm512_mask_broadcast_f64x4(first, 0xf0,
                                         _mm256_loadu_pd(numbers + offsets[i + (i / 2 * 2) + 2]));
  }
#pragma GCC unroll 2
  for (std::size_t j = 0; j < 2; ++j) {
    const auto unpack = j == 0 ? _mm512_maskz_unpacklo_pd(0xff, two[0], two[1])
                               : _mm512_maskz_unpackhi_pd(0xff, two[0], two[1]);
    const auto others = j == 0 ? _mm512_maskz_unpacklo_pd(0xff, two[2], two[3])
                               : _mm512_maskz_unpackhi_pd(0xff, two[2], two[3]);
    lanes[j] = _mm512_maskz_shuffle_f64x2(0xff, unpack, others, 0x88);
    lanes[2 + j] = _mm512_maskz_shuffle_f64x2(0xff, unpack, others, 0xdd);
  }
}

[[HORNBEAM_AVX512]] inline void gather_pairs(Avx512 /*isa*/, const double* numbers,
                                             const std::uint32_t* offsets, Doubles<Avx512>& first,
                                             Doubles<Avx512>& second) {
  __m512d even = _mm512_maskz_broadcast_f64x2(0x03, _mm_loadu_pd(numbers + offsets[0]));
  __m512d odd = _mm512_maskz_broadcast_f64x2(0x03, _mm_loadu_pd(numbers + offsets[1]));
#pragma GCC unroll 3
  for (unsigned lane = 2; lane < 8; lane += 2) {
    const auto pair = static_cast<__mmask8>(3U << lane);
    even = _mm512_mask_broadcast_f64x2(even, pair, _mm_loadu_pd(numbers + offsets[lane]));
    odd = _mm512_mask_broadcast_f64x2(odd, pair, _mm_loadu_pd(numbers + offsets[lane + 1]));
  }
  first = _mm512_maskz_unpacklo_pd(0xff, even, odd);
  second = _mm512_maskz_unpackhi_pd(0xff, even, odd);
}

// NOLINTEND(portability-simd-intrinsics)
}  // namespace hornbeam::detail
#endif
