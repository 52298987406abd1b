// Copies some features of a node's rows side by side, for an extra tree.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

#include "hornbeam/detail/ranks/sample.hpp"
#include "hornbeam/detail/support/lanes.hpp"

namespace hornbeam::detail {

/// Copies the bytes of a T for each row and each of N features, `pitch` apart. They are a value,
/// or start the code of a column that lists its values.
template <std::size_t N, class T>
HORNBEAM_FLATTEN inline void copy_features(const Sample& sample, const Rows& node,
                                           std::span<const RowIndex> rows,
                                           const std::uint32_t* features, T* to,
                                           std::size_t pitch) {
  const MatrixView& X = sample.dense(node);
  const T* table = X.with_values([](const void* values) { return static_cast<const T*>(values); });
  std::array<const std::byte*, N> firsts{};
  std::array<std::ptrdiff_t, N> strides{};
  for (std::size_t j = 0; j < N; ++j) {
    firsts[j] = reinterpret_cast<const std::byte*>(table + X.offset(0, features[j]));
    strides[j] = X.row_stride() * std::ptrdiff_t{sizeof(T)};
    if (sample.column(features[j]).values == nullptr) continue;
    const CodeView codes = sample.codes(node, features[j]);
    firsts[j] = codes.bytes;
    strides[j] = codes.stride;
  }
  const auto copy = [&](const auto& stride_of) {
    const auto read = [&](RowIndex row, std::size_t j) {
      T value;
      std::memcpy(&value, firsts[j] + (row * stride_of(j)), sizeof value);
      return value;
    };
    // Stores are the scarcer, so four rows share one.
    for (std::size_t i = 0, last = rows.size() - 1; i <= last; i += 4) {
      const std::array four =
          i + 3 <= last ? std::array{rows[i], rows[i + 1], rows[i + 2], rows[i + 3]}
                        : std::array{rows[i], rows[std::min(i + 1, last)], rows[last], rows[last]};
#pragma GCC unroll 5
      for (std::size_t j = 0; j < N; ++j)
        store_lanes(to + (j * pitch) + i,
                    typename VectorOf<T, 4 * sizeof(T)>::Type{read(four[0], j), read(four[1], j),
                                                              read(four[2], j), read(four[3], j)});
    }
  };
  if (std::ranges::count(strides, strides[0]) == N) {
    copy([&](std::size_t) { return strides[0]; });
  } else {
    copy([&](std::size_t j) { return strides[j]; });
  }
}

/// Turns copied codes into numbers. As the last bits of a large power of two, they add to it.
template <class Isa, class T>
HORNBEAM_FLATTEN inline void decode_ranks(const Column& column, std::span<T> values) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr T kPower = 1 / std::numeric_limits<T>::epsilon();
  const auto missing = static_cast<T>(static_cast<std::int32_t>(column.missing_rank));
  for (std::size_t first = 0; first < values.size(); first += kLanesOf<T, Isa>) {
    Lanes<Bits, Isa> codes;
    load_lanes(codes, &values[first]);
    const auto ranks = reinterpret_cast<Lanes<T, Isa>>((codes & Bits{column.codes.mask}) |
                                                       std::bit_cast<Bits>(kPower)) -
                       kPower;
    store_lanes(&values[first], ranks == missing ? std::numeric_limits<T>::quiet_NaN() : ranks);
  }
}

}  // namespace hornbeam::detail
