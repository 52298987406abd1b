// Sorts many short lists at once.
//
// A sorting network compares the same places whatever the data. So each list can have a vector
// lane, and one pass sorts them all without a branch to miss.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "hornbeam/detail/kernels/lane_kernel.hpp"
#include "hornbeam/detail/support/lane_moves.hpp"

namespace hornbeam::detail {

/// Batcher's merge exchange, which sorts N keys.
template <std::size_t N>
struct MergeExchange {
  std::array<std::array<std::size_t, 2>, 4 * N> pairs{};
  std::size_t size = 0;

  constexpr MergeExchange() {
    constexpr std::size_t kTop = std::bit_ceil(N) / 2;
    for (std::size_t stride = kTop; stride > 0; stride /= 2) {
      std::size_t distance = stride;
      std::size_t half = 0;
      for (std::size_t reach = kTop; reach >= stride; distance = reach - stride, reach /= 2) {
        for (std::size_t i = 0; i + distance < N; ++i) {
          if ((i & stride) == half) pairs[size++] = {i, i + distance};
        }
        half = stride;
      }
    }
  }
};

/// Runs of up to 16 keys are sorted in registers, and then merged by a bitonic network.
template <class Isa>
class LaneSort {
 public:
  /// Sorts the `n` keys of one vector of lanes, which lie `pitch` apart, into a group's lanes. It
  /// may write up to the next power of two, and at least 4 keys.
  HORNBEAM_FLATTEN static void sort(const LaneKey* from, std::size_t pitch, std::size_t n,
                                    LaneKey* to) {
    if (n <= 4) return sort_run<4>(from, pitch, n, to);
    std::size_t first = 0;
    for (; first + 8 < n; first += kRun)
      sort_run<kRun>(from + (first * pitch), pitch, n - first, at(to, first));
    if (first < n) sort_run<8>(from + (first * pitch), pitch, n - first, at(to, first));
    if (n <= kRun) return;
    for (std::size_t i = first + (first < n ? 8 : 0); i < std::bit_ceil(n); ++i)
      store_lanes(at(to, i), ~Keys{});
    for (std::size_t size = 2 * kRun; size / 2 < n; size *= 2) {
      for (first = 0; first + (size / 2) < n; first += size)
        merge(at(to, first), size, std::min(size, n - first));
    }
  }

 private:
  using Keys = Words<Isa>;
  static constexpr std::size_t kRun = 16;

  static LaneKey* at(LaneKey* keys, std::size_t position) {
    return keys + (position * kGroupLanes);
  }

  HORNBEAM_FLATTEN static void order(Keys& low, Keys& high) {
    const Keys a = low;
    const Keys b = high;
    low = a < b ? a : b;
    high = a < b ? b : a;
  }

  /// Calls `use(i)` for each i below N, unrolled so that arrays stay in registers.
  template <std::size_t N, class Use>
  HORNBEAM_FLATTEN static void unroll(const Use& use) {
#pragma GCC unroll 64
    for (std::size_t i = 0; i < N; ++i) use(i);
  }

  /// Places from `n` on get the largest key.
  template <std::size_t N>
  HORNBEAM_FLATTEN static void sort_run(const LaneKey* from, std::size_t pitch, std::size_t n,
                                        LaneKey* to) {
    static constexpr MergeExchange<N> kNetwork;
    std::array<Keys, N> keys;  // NOLINT(*-member-init)
    unroll<N>([&](std::size_t i) {
      keys[i] = ~Keys{};
      if (i < n) load_lanes(keys[i], from + (i * pitch));
    });
    unroll<kNetwork.size>(
        [&](std::size_t i) { order(keys[kNetwork.pairs[i][0]], keys[kNetwork.pairs[i][1]]); });
    unroll<N>([&](std::size_t i) { store_lanes(at(to, i), keys[i]); });
  }

  /// Merges two sorted halves. Stretches past the first `n` keys hold only padding, and are
  /// skipped.
  HORNBEAM_FLATTEN static void merge(LaneKey* keys, std::size_t size, std::size_t n) {
    if (size == 32 || size == 128) {
      exchange<4, true>(keys, size);
    } else {
      exchange<8, true>(keys, size);
    }
    for (std::size_t first = 0; size == 512 && first < n; first += 64)
      exchange<8, false>(at(keys, first), 64);
    for (std::size_t first = 0; (size == 128 || size == 256) && first < n; first += 32)
      exchange<4, false>(at(keys, first), 32);
    for (std::size_t first = 0; first < n; first += 8) exchange<8, false>(at(keys, first), 8);
  }

  /// Takes log2(N) steps of a bitonic merge in one trip through memory. The first step of a merge
  /// reads its second half backwards.
  template <std::size_t N, bool IsFirst>
  HORNBEAM_FLATTEN static void exchange(LaneKey* keys, std::size_t size) {
    const std::size_t step = size / N;
    for (std::size_t start = 0; start < step; ++start) {
      const auto place = [&](std::size_t i) {
        return at(keys, (i * step) + (IsFirst && i >= N / 2 ? step - 1 - start : start));
      };
      std::array<Keys, N> own;  // NOLINT(*-member-init)
      unroll<N>([&](std::size_t i) { load_lanes(own[i], place(i)); });
      unroll<N / 2>([&](std::size_t i) { order(own[i], own[IsFirst ? N - 1 - i : i + (N / 2)]); });
      unroll<std::bit_width(N) - 2>([&](std::size_t round) {
        const std::size_t distance = N >> (2 + round);
        unroll<N>([&](std::size_t i) {
          if ((i & distance) == 0) order(own[i], own[i + distance]);
        });
      });
      unroll<N>([&](std::size_t i) { store_lanes(place(i), own[i]); });
    }
  }
};

}  // namespace hornbeam::detail
