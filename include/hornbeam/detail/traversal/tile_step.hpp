// One row through one tile, with AVX2.
#pragma once

#include "hornbeam/detail/support/cpu.hpp"

#ifdef HORNBEAM_X86_DISPATCH
#include <immintrin.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hornbeam/data/matrix_view.hpp"
#include "hornbeam/detail/model/splits.hpp"

namespace hornbeam::detail {

/// What a step looks out for, beside values above a threshold.
enum class Handling : std::uint8_t { kNone, kMissing, kMissingAndTies };

/// A staged row of up to 32 inputs is `kVectors` of eight floats. 0 stands for a wider one.
template <std::size_t kVectors>
struct TileStep {
  using Input = std::conditional_t<kVectors == 0, std::uint16_t, std::uint8_t>;
  using Layout = TileLayout<Input>;

  /// Bits by lane.
  struct Comparisons {
    std::uint32_t rights;
    std::uint32_t ties;  ///< The value equals the threshold, so far as floats can tell.
  };

  /// A walk whose way through a tile depends on a tie.
  struct TiedWalk {
    const std::int32_t* tile;
    Comparisons compared;
    std::size_t walk;
  };

  template <Handling kHandling>
  [[HORNBEAM_AVX2, gnu::always_inline]] static Comparisons compare(const std::int32_t* tile,
                                                                   const float* row) {
    const auto* stored = reinterpret_cast<const __m128i*>(tile + Layout::kInputs);
    const __m256i inputs = kVectors == 0 ? _mm256_cvtepi16_epi32(_mm_loadu_si128(stored))
                                         : _mm256_cvtepi8_epi32(_mm_loadl_epi64(stored));
    const __m256 values = pick(row, inputs, tile);
    const __m256 thresholds =
        _mm256_loadu_ps(reinterpret_cast<const float*>(tile + Layout::kThresholds));
    const __m256 above = _mm256_cmp_ps(values, thresholds, _CMP_GT_OQ);
    if constexpr (kHandling == Handling::kNone) return {signs(above), 0};
    const __m256 missing = _mm256_cmp_ps(values, values, _CMP_UNORD_Q);
    return {
        signs(_mm256_or_ps(above, _mm256_and_ps(missing, _mm256_castsi256_ps(inputs)))),
        kHandling == Handling::kMissing ? 0 : signs(_mm256_cmp_ps(values, thresholds, _CMP_EQ_OQ))};
  }

  /// The number of the first exit that needs none of `rights` to go left.
  [[HORNBEAM_AVX2, gnu::always_inline]] static std::size_t exit(const std::int32_t* tile,
                                                                std::uint32_t rights) {
    const __m128i objections =
        _mm_and_si128(_mm_set1_epi8(static_cast<char>(rights)),
                      _mm_loadl_epi64(reinterpret_cast<const __m128i*>(tile)));
    const int open = _mm_movemask_epi8(_mm_cmpeq_epi8(objections, _mm_setzero_si128()));
    return _tzcnt_u32(static_cast<std::uint32_t>(open));
  }

  /// Fetches each cache line that a full tile would lie on.
  static void prefetch(const std::int32_t* tile) {
    const auto place = reinterpret_cast<std::intptr_t>(tile);
    for (const std::intptr_t word : {-9, 0, int{Layout::kThresholds} + 7})
      __builtin_prefetch(reinterpret_cast<void*>(place + (4 * word)));  // NOLINT(*-int-to-ptr)
  }

  static Link link_at(const std::int32_t* tile, std::size_t exit) { return *(tile - 1 - exit); }

  /// Whether a tie sent the row left on its way to this exit. The ninth may say so needlessly.
  static bool meets_tie(const std::int32_t* tile, std::size_t exit, std::uint32_t ties) {
    return (left_lanes(tile, exit) & ties) != 0;
  }

  /// Starts to fetch the exact threshold. It is seldom in the cache, so other walks should go
  /// first.
  static TiedWalk defer(const std::int32_t* tile, std::size_t exit, Comparisons compared,
                        const Splits& splits, std::size_t walk) {
    const int lane = std::countr_zero(left_lanes(tile, exit) & compared.ties);
    __builtin_prefetch(splits.all().data() + tile[Layout::kFirstSplit] + lane);
    return {tile, compared, walk};
  }

  /// Where the row goes on, with its ties decided by the exact thresholds and its exact values.
  [[HORNBEAM_AVX2]] static Link resolve(const TiedWalk& tied, const Splits& splits,
                                        const MatrixView& X, std::size_t row) {
    auto [rights, ties] = tied.compared;
    for (std::size_t at = exit(tied.tile, rights);; at = exit(tied.tile, rights)) {
      if (at == Layout::kLanes || !meets_tie(tied.tile, at, ties)) return link_at(tied.tile, at);
      const int lane = std::countr_zero(left_lanes(tied.tile, at) & ties);
      const Split& split = splits[tied.tile[Layout::kFirstSplit] + lane];
      const bool is_right =
          splits.sends_right(split, [&](std::size_t feature) { return X(row, feature); });
      rights |= (is_right ? 1U : 0U) << lane;
      ties ^= 1U << lane;
    }
  }

 private:
  static std::uint32_t left_lanes(const std::int32_t* tile, std::size_t exit) {
    return reinterpret_cast<const std::uint8_t*>(tile)[exit];
  }

  [[HORNBEAM_AVX2, gnu::always_inline]] static std::uint32_t signs(__m256 lanes) {
    return static_cast<std::uint32_t>(_mm256_movemask_ps(lanes));
  }

  [[HORNBEAM_AVX2, gnu::always_inline]] static __m256 pick(const float* row, __m256i inputs,
                                                           const std::int32_t* tile) {
    if constexpr (kVectors > 0) return pick_among<kVectors>(row, inputs);
    const auto* bytes = reinterpret_cast<const std::byte*>(tile + Layout::kInputs);
    const auto value = [row, bytes](std::size_t lane) {
      Input input = 0;
      std::memcpy(&input, bytes + (lane * sizeof input), sizeof input);
      return row[input & (Layout::kMissingRight - 1U)];
    };
    return _mm256_setr_ps(value(0), value(1), value(2), value(3), value(4), value(5), value(6),
                          value(7));
  }

  /// Each bit of an input above the lowest three chooses between two parts of the row.
  template <std::size_t kCount>
  [[HORNBEAM_AVX2, gnu::always_inline]] static __m256 pick_among(const float* row, __m256i inputs) {
    if constexpr (kCount == 1) {
      return _mm256_permutevar8x32_ps(_mm256_loadu_ps(row), inputs);
    } else {
      constexpr std::size_t kLower = std::bit_floor(kCount - 1);
      const __m256i is_upper = _mm256_slli_epi32(inputs, 28 - std::countr_zero(kLower));
      return _mm256_blendv_ps(pick_among<kLower>(row, inputs),
                              pick_among<kCount - kLower>(row + (8 * kLower), inputs),
                              _mm256_castsi256_ps(is_upper));
    }
  }
};

/// Calls `use(TileStep)` with the step for a tree of so many inputs.
template <class Use>
auto with_tile_step(std::size_t n_inputs, const Use& use) {
  if (n_inputs <= 8) return use(TileStep<1>());
  if (n_inputs <= 16) return use(TileStep<2>());
  if (n_inputs <= 24) return use(TileStep<3>());
  if (n_inputs <= kMostNarrowInputs) return use(TileStep<4>());
  return use(TileStep<0>());
}

}  // namespace hornbeam::detail
#endif
