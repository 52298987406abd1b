// Short vectors, as wide as an instruction set's registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "hornbeam/detail/support/cpu.hpp"

namespace hornbeam::detail {

template <class Isa>
inline constexpr std::size_t kRegisterBytes = std::is_same_v<Isa, Avx512> ? 64
                                              : std::is_same_v<Isa, Avx2> ? 32
                                                                          : 16;

template <class T, std::size_t Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

/// Operators work lane by lane, and a comparison gives -1 or 0 in each. Pass these by reference
/// only: by value, their calling convention depends on the instruction set.
template <class T, class Isa>
using Lanes = typename VectorOf<T, kRegisterBytes<Isa>>::Type;

/// For work that seldom fills the widest vectors.
template <class Isa>
using AtMostAvx2 = std::conditional_t<std::is_same_v<Isa, Baseline>, Baseline, Avx2>;

template <class Vector, class T>
void load_lanes(Vector& lanes, const T* from) {
  std::memcpy(&lanes, from, sizeof lanes);
}

template <class Vector, class T>
void store_lanes(T* to, const Vector& lanes) {
  std::memcpy(to, &lanes, sizeof lanes);
}

template <class Vector, class ValueOf, std::size_t... Lane>
HORNBEAM_FLATTEN inline void fill_lanes(Vector& lanes, const ValueOf& value_of,
                                        std::index_sequence<Lane...> /*lanes*/) {
  lanes = Vector{value_of(Lane)...};
}

/// Sets each lane to `value_of(lane)`, joining them in registers.
template <class Vector, class ValueOf>
HORNBEAM_FLATTEN inline void fill_lanes(Vector& lanes, const ValueOf& value_of) {
  fill_lanes(lanes, value_of, std::make_index_sequence<sizeof lanes / sizeof lanes[0]>{});
}

template <class T, class Isa>
inline constexpr std::size_t kLanesOf = kRegisterBytes<Isa> / sizeof(T);

/// No vector has more lanes, so an array this much longer can be read in whole vectors.
inline constexpr std::size_t kMostLanes = 16;

/// Covers `size` items with vectors of T, calling `use(first item, index of each lane's item)`.
template <class T, class Isa, class Use>
HORNBEAM_FLATTEN inline void for_each_lanes(std::size_t size, const Use& use) {
  static constexpr std::array<T, kMostLanes> kSteps{0, 1, 2,  3,  4,  5,  6,  7,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
  Lanes<T, Isa> index;
  load_lanes(index, kSteps.data());
  for (std::size_t first = 0; first < size; first += kLanesOf<T, Isa>) {
    use(first, index);
    index += static_cast<T>(kLanesOf<T, Isa>);
  }
}

/// Folds the upper half of the lanes into the lower with `fold(lower, upper)` until one is left.
template <class Vector, class Fold>
auto fold_lanes(const Vector& lanes, const Fold& fold) {  // NOLINT(misc-no-recursion)
  using T = std::remove_cvref_t<decltype(lanes[0])>;
  if constexpr (sizeof lanes == 2 * sizeof(T)) {
    T lower = lanes[0];
    fold(lower, T{lanes[1]});
    return lower;
  } else {
    typename VectorOf<T, sizeof lanes / 2>::Type lower;
    decltype(lower) upper;
    load_lanes(lower, &lanes);
    load_lanes(upper, reinterpret_cast<const std::byte*>(&lanes) + sizeof lower);
    fold(lower, upper);
    return fold_lanes(lower, fold);
  }
}

template <class Vector>
auto largest_lane(const Vector& lanes) {
  return fold_lanes(lanes,
                    [](auto& kept, const auto& other) { kept = other > kept ? other : kept; });
}

template <class Vector>
auto smallest_lane(const Vector& lanes) {
  return fold_lanes(lanes,
                    [](auto& kept, const auto& other) { kept = other < kept ? other : kept; });
}

/// Two doubles: the widest vector that every processor has, so it may be passed by value.
using Pair = Lanes<double, Baseline>;

inline Pair load_pair(const double* from) {
  Pair pair;
  load_lanes(pair, from);
  return pair;
}

}  // namespace hornbeam::detail
