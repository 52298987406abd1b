// The vector operations that C++ operators cannot state, for any processor.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "hornbeam/detail/support/lanes.hpp"
#include "hornbeam/detail/support/x86_moves.hpp"

namespace hornbeam::detail {

template <class Vector, std::size_t... Lane>
HORNBEAM_FLATTEN inline void add_lanes_before(Vector& sums, std::index_sequence<Lane...> /*all*/) {
  constexpr std::size_t kSize = sizeof...(Lane);
  const auto add_shifted = [&]<std::size_t Step>(std::integral_constant<std::size_t, Step>) {
    if constexpr (Step < kSize) {
      sums += __builtin_shufflevector(Vector{}, sums, (kSize - Step + Lane)...);
    }
  };
  add_shifted(std::integral_constant<std::size_t, 1>{});
  add_shifted(std::integral_constant<std::size_t, 2>{});
  add_shifted(std::integral_constant<std::size_t, 4>{});
  add_shifted(std::integral_constant<std::size_t, 8>{});
}

/// Turns counts into running sums that go on from `carry`, all of whose lanes then hold the last.
template <class Vector>
HORNBEAM_FLATTEN inline void accumulate_lanes(Vector& counts, Vector& carry) {
  constexpr std::size_t kSize = sizeof counts / sizeof counts[0];
  add_lanes_before(counts, std::make_index_sequence<kSize>{});
  const Vector own = Vector{} + counts[kSize - 1];
  counts += carry;
  carry += own;
}

/// Writes the lanes of two vectors in turn.
template <class Vector>
HORNBEAM_FLATTEN inline void store_pairs(double* to, const Vector& first, const Vector& second) {
  constexpr std::size_t kSize = sizeof first / sizeof(double);
  [&]<std::size_t... Lane>(std::index_sequence<Lane...>) HORNBEAM_FLATTEN {
    store_lanes(to, __builtin_shufflevector(first, second, ((Lane / 2) + (Lane % 2 * kSize))...));
    store_lanes(to + kSize, __builtin_shufflevector(
                                first, second, (((kSize + Lane) / 2) + (Lane % 2 * kSize))...));
  }(std::make_index_sequence<kSize>{});
}

/// Loads as many numbers as there are lanes of doubles.
template <class T>
inline void load_as_doubles(Baseline /*isa*/, const T* from, Doubles<Baseline>& lanes) {
  lanes = Pair{static_cast<double>(from[0]), static_cast<double>(from[1])};
}

template <class Isa, class Vector>
  requires(sizeof(Vector) > sizeof(Pair))
inline void load_as_doubles(Isa /*isa*/, const double* from, Vector& lanes) {
  load_lanes(lanes, from);
}

/// A bit for each lane, set where the value is not above the limit.
template <class Vector>
HORNBEAM_FLATTEN inline std::uint32_t lanes_up_to(Baseline /*isa*/, const Vector& values,
                                                  const Vector& limits) {
  std::uint32_t bits = 0;
  for (std::size_t lane = 0; lane < sizeof values / sizeof values[0]; ++lane)
    bits |= std::uint32_t{values[lane] <= limits[lane]} << lane;
  return bits;
}

/// Adds a term to the lanes whose bit is set.
template <class Isa>
HORNBEAM_FLATTEN inline void add_where(Isa /*isa*/, std::uint32_t bits, double term,
                                       Doubles<Isa>& sums) {
  using Masks = Lanes<std::int64_t, Isa>;
  static constexpr auto kMasks = [] {
    std::array<std::array<std::int64_t, 4>, 16> all{};
    for (unsigned i = 0; i < 64; ++i) all[i / 4][i % 4] = (i / 4 >> (i % 4)) % 2 == 1 ? -1 : 0;
    return all;
  }();
  Masks masks;
  load_lanes(masks, kMasks[bits % 16].data());
  sums += reinterpret_cast<Doubles<Isa>>(masks & std::bit_cast<std::int64_t>(term));
}

/// Writes the lanes whose bit is set side by side. Up to a whole vector is written.
template <class Vector>
HORNBEAM_FLATTEN inline void store_where(Baseline /*isa*/, std::uint32_t bits, const Vector& lanes,
                                         double* to) {
  for (std::size_t lane = 0; lane < sizeof lanes / sizeof *to; to += (bits >> lane++) % 2)
    *to = lanes[lane];
}

/// Reads numbers into the lanes whose bit is set. What the other lanes get is unspecified.
template <class Vector>
HORNBEAM_FLATTEN inline void load_where(Baseline /*isa*/, std::uint32_t bits, const double* from,
                                        Vector& lanes) {
  lanes = Vector{};
  for (std::size_t lane = 0; lane < sizeof lanes / sizeof *from; from += (bits >> lane++) % 2)
    lanes[lane] = *from;
}

/// Sets a score to -inf where the two keys of its lane agree in the bits of `mask`.
inline void refuse_where_alike(Baseline /*isa*/, const std::uint32_t* keys,
                               const std::uint32_t* others, std::uint32_t mask,
                               Doubles<Baseline>& scores) {
  const Lanes<std::uint64_t, Baseline> differences{(keys[0] ^ others[0]) & mask,
                                                   (keys[1] ^ others[1]) & mask};
  scores = differences == 0 ? -std::numeric_limits<double>::infinity() : scores;
}

/// Each lane gets the two doubles at its offset from `numbers`.
inline void gather_pairs(Baseline /*isa*/, const double* numbers, const std::uint32_t* offsets,
                         Doubles<Baseline>& first, Doubles<Baseline>& second) {
  const Pair a = load_pair(numbers + offsets[0]);
  const Pair b = load_pair(numbers + offsets[1]);
  first = __builtin_shufflevector(a, b, 0, 2);
  second = __builtin_shufflevector(a, b, 1, 3);
}

/// Moves the values whose lane of `keep` is negative to the front, and returns their count.
inline std::size_t keep_lanes(Baseline /*isa*/, Ints<Baseline>& values,
                              const Ints<Baseline>& keep) {
  std::array<std::int32_t, 4> kept{};
  std::size_t size = 0;
  for (int lane = 0; lane < 4; ++lane) {
    kept[size] = values[lane];
    size += static_cast<std::uint32_t>(keep[lane]) >> 31;
  }
  load_lanes(values, kept.data());
  return size;
}

/// Each lane gets the word of the lane that `order` names, modulo the count of lanes.
inline void permute_lanes(Baseline /*isa*/, const Words<Baseline>& order, Words<Baseline>& words) {
  words = Words<Baseline>{words[order[0] % 4], words[order[1] % 4], words[order[2] % 4],
                          words[order[3] % 4]};
}

/// Loads up to a vector of words, and zeros after them. It reads no more than `size`, which another
/// thread may be writing next to.
inline void load_first(Baseline /*isa*/, const std::uint32_t* from, std::size_t size,
                       Words<Baseline>& lanes) {
  for (std::size_t lane = 0; lane < 4; ++lane) lanes[lane] = lane < size ? from[lane] : 0;
}

/// Stores up to a vector of words, and no more than `size`.
inline void store_first(Baseline /*isa*/, std::uint32_t* to, std::size_t size,
                        const Words<Baseline>& lanes) {
  for (std::size_t lane = 0; lane < std::min<std::size_t>(size, 4); ++lane) to[lane] = lanes[lane];
}

/// As the place of each byte of a lane: none, which gives 0.
inline constexpr std::uint32_t kNoBytes = 0x80808080;

/// Replaces each byte of the lanes by that of the window which it is the place of. The places in a
/// lane follow one another.
inline void pick_bytes(Baseline /*isa*/, const Window& window, Ints<Baseline>& lanes) {
  const std::array<Window, 2> padded{window};
  for (int lane = 0; lane < 4; ++lane) {
    const auto places = static_cast<std::uint32_t>(lanes[lane]);
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, reinterpret_cast<const std::byte*>(padded.data()) + (places & 15),
                sizeof bytes);
    lanes[lane] = static_cast<std::int32_t>(bytes & (((~places & kNoBytes) >> 7) * 255));
  }
}

/// As `gather_pairs`, for four doubles.
template <class Isa, class Vector>
  requires(!std::is_same_v<Isa, Avx512>)
HORNBEAM_FLATTEN inline void gather_quads(Isa isa, const double* numbers,
                                          const std::uint32_t* offsets,
                                          std::array<Vector, 4>& lanes) {
  gather_pairs(isa, numbers, offsets, lanes[0], lanes[1]);
  gather_pairs(isa, numbers + 2, offsets, lanes[2], lanes[3]);
}

/// Writes the values whose lane of `keep` is negative side by side, and returns their count.
/// A whole vector is written.
template <class Isa>
HORNBEAM_FLATTEN inline std::size_t store_kept(Isa isa, std::uint32_t* to, const Ints<Isa>& values,
                                               const Ints<Isa>& keep) {
  Ints<Isa> kept = values;
  const std::size_t size = keep_lanes(isa, kept, keep);
  store_lanes(to, kept);
  return size;
}

}  // namespace hornbeam::detail
