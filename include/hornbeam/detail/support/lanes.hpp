// Short vectors, as wide as an instruction set's registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

template <class Isa>
using Ints = Lanes<std::int32_t, Isa>;
template <class Isa>
using Words = Lanes<std::uint32_t, Isa>;
template <class Isa>
using Doubles = Lanes<double, Isa>;

/// 16 bytes to pick from.
using Window = Lanes<std::uint32_t, Baseline>;

template <class Vector, class T>
void load_lanes(Vector& lanes, const T* from) {
  std::memcpy(&lanes, from, sizeof lanes);
}

template <class Vector, class T>
void store_lanes(T* to, const Vector& lanes) {
  // After a store of bytes, the compiler would have to read every pointer and count again.
  using Typed [[gnu::vector_size(sizeof lanes), gnu::aligned(sizeof(T))]] = T;
  *reinterpret_cast<Typed*>(to) = reinterpret_cast<Typed>(lanes);
}

template <class T, class Isa>
inline constexpr std::size_t kLanesOf = kRegisterBytes<Isa> / sizeof(T);

/// No vector has more lanes, so an array this much longer can be read in whole vectors.
inline constexpr std::size_t kMostLanes = 16;

/// Gives each lane its number.
template <class Vector>
HORNBEAM_FLATTEN inline void number_lanes(Vector& lanes) {
  using T = std::remove_cvref_t<decltype(lanes[0])>;
  static constexpr std::array<T, kMostLanes> kSteps{0, 1, 2,  3,  4,  5,  6,  7,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
  load_lanes(lanes, kSteps.data());
}

/// Rounds up to whole vectors of any width.
inline std::size_t padded_to_lanes(std::size_t size) {
  return (size + kMostLanes - 1) & ~(kMostLanes - 1);
}

/// Covers `size` items with vectors of T, calling `use(first item, index of each lane's item)`.
template <class T, class Isa, class Use>
HORNBEAM_FLATTEN inline void for_each_lanes(std::size_t size, const Use& use) {
  Lanes<T, Isa> index;
  number_lanes(index);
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
    // Still as vectors: of single numbers, a compiler may make a branch.
    Vector both = lanes;
    fold(both, Vector{lanes[1], lanes[0]});
    return T{both[0]};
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

template <class Vector>
auto sum_of_lanes(const Vector& lanes) {
  return fold_lanes(lanes, [](auto& sum, const auto& other) { sum += other; });
}

/// Eight lanes on every instruction set, so that all add in the same order.
template <class Isa>
struct EightLaneSum {
  std::array<Doubles<Isa>, 8 / kLanesOf<double, Isa>> parts{};

  HORNBEAM_FLATTEN double total() {
    for (std::size_t half = parts.size() / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) parts[i] += parts[half + i];
    }
    return sum_of_lanes(parts[0]);
  }
};

/// Two doubles: the widest vector that every processor has, so it may be passed by value.
using Pair = Lanes<double, Baseline>;

inline Pair load_pair(const double* from) {
  Pair pair;
  load_lanes(pair, from);
  return pair;
}

}  // namespace hornbeam::detail
